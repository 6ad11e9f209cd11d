#!/bin/sh
# Copies what was built into a prefix, or takes it out again.
# usage: install.sh BUILD MANUAL PREFIX
#        install.sh --remove PREFIX
set -eu
umask 022

# put MODE FILE PATH-IN-PREFIX
put() { install -D -m "$1" "$2" "$prefix/$3"; }

take() { rm -f "$prefix/$3"; }

each_file() {
	$1 755 "$build/guestbench" bin/guestbench
	$1 644 "$build/guestbench.tar.gz" share/guestbench/guestbench.tar.gz
	$1 644 "$build/guestbench.oci.tar" share/guestbench/guestbench.oci.tar
	$1 644 config/wslconfig share/guestbench/wslconfig
	$1 644 "$manual/guestbench.1" share/man/man1/guestbench.1
	$1 644 "$manual/guestbench.bash" share/bash-completion/completions/guestbench
}

if [ "$1" = --remove ]; then
	build='' manual='' prefix=$2
	each_file take
	rm -rf "$prefix/share/doc/guestbench"
	# Images that the user has added keep the directory.
	[ ! -d "$prefix/share/guestbench" ] || rmdir --ignore-fail-on-non-empty "$prefix/share/guestbench"
	exit
fi

build=$1 manual=$2 prefix=$3
each_file put
find README.md docs -type f | while read -r page; do
	put 644 "$page" "share/doc/guestbench/$page"
done
for licence in "$build"/root/usr/share/licenses/*; do
	put 644 "$licence" "share/doc/guestbench/licenses/${licence##*/}"
done
