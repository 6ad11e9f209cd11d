#!/bin/sh
# Installs those of the named Debian packages that are missing, and says which.
set -eu

if ! command -v dpkg-query >/dev/null; then
	echo "Not Debian or Ubuntu; if a tool is missing, install the equal of: $*" >&2
	exit 0
fi

missing=
for package; do
	# shellcheck disable=SC2016 # the format is dpkg's, not the shell's
	dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null |
		grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		echo "There is no sudo. As root, run: apt-get install$missing" >&2
		exit 1
	fi
}

echo "Installing missing packages:$missing" >&2
as_root apt-get -qq update
# shellcheck disable=SC2086 # a list of words
as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install \
	--no-install-recommends $missing >/dev/null
