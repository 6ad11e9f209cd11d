#!/bin/sh
# Prints the path of a pinned source archive, downloading it into the cache if need be.
# usage: fetch-source.sh config/sources/NAME
set -eu

pin=$1
cache=${GUESTBENCH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/guestbench}

field() { sed -n "s/^$1=//p" "$pin"; }
hash_of() { sha256sum <"$1" | cut -d' ' -f1; }

# The machine's own package mirrors come first: they are reachable where upstream may not be.
# Mirrors drop old versions and upstreams move, so each pin also names an archive that keeps it.
addresses() {
	if command -v apt-get >/dev/null; then
		# shellcheck disable=SC2016 # the format is apt's, not the shell's
		apt-get indextargets --format '$(REPO_URI)' | sort -u | while read -r mirror; do
			for area in main universe; do
				echo "${mirror}pool/$area/$(field debian)"
			done
		done
	fi
	field upstream
	field archive
}

wanted=$(field sha256)
archive=$cache/$(basename "$(field debian)")
download=$archive.part

finish_if_cached() {
	[ -e "$archive" ] || return 0
	if [ "$(hash_of "$archive")" != "$wanted" ]; then
		echo "$archive: its SHA-256 is not the one in $pin; delete it to fetch it again" >&2
		exit 1
	fi
	echo "$archive"
	exit 0
}

finish_if_cached
# One download at a time, so that the next one replaces what a killed one left.
mkdir -p "$cache"
exec 9<"$cache"
flock 9
finish_if_cached

trap 'rm -f "$download"' EXIT
trap 'exit 1' HUP INT TERM
echo "Fetching $(basename "$archive")" >&2
# Ends the script if the address has the right file.
try() {
	reason=$(curl --fail --silent --show-error --location --connect-timeout 15 --speed-time 60 \
		--output "$download" "$1" 2>&1) || {
		# A mirror's address may hold a password.
		failures="$failures$(echo "$1" | sed 's|//[^/]*@|//|'): $reason
"
		return 0
	}
	if [ "$(hash_of "$download")" = "$wanted" ]; then
		chmod 644 "$download"
		mv "$download" "$archive"
		echo "$archive"
		exit 0
	fi
	echo "$1: its SHA-256 is not the one in $pin; not kept" >&2
}

failures=
for address in $(addresses); do
	try "$address"
done
# A pin with no upstream is an archive that Debian has packed itself.
address=$(field upstream)
if [ -z "$address" ] && mirror=$("$(dirname "$0")/debian-mirror.sh"); then
	try "$mirror/pool/main/$(field debian)"
fi
printf '%s' "$failures" >&2
echo "Cannot fetch the source that $pin names. Save ${address:-$(field archive)} as $archive" >&2
exit 1
