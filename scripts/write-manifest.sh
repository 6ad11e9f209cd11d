#!/bin/sh
# Prints the manifest of a staged tree. Its SHA-256 is the image id. Its line `suite` hashes only
# the entries that can move a figure.
# usage: write-manifest.sh ROOT NAME HEADER...
set -eu
export LC_ALL=C

root=$1 name=$2
shift 2
tab=$(printf '\t')

# sha256sum would escape a backslash, and the others separate fields and lines.
if find "$root" -mindepth 1 \( -name '*[[:cntrl:]\\]*' -o -lname '*[[:cntrl:]]*' \) | grep . >&2; then
	echo "An image cannot hold the names above: they have a control character or a backslash" >&2
	exit 1
fi

hashes=$(mktemp) entries=$(mktemp)
trap 'rm -f "$hashes" "$entries"' EXIT

printf 'name\t%s\n' "$name"
cat "$@"
cd "$root"
find . -type f -exec sha256sum {} + >"$hashes"
find . -mindepth 1 -path ./etc/guestbench/manifest -o -type d -printf 'folder\t/%P\t%m\n' -o \
	-type l -printf 'link\t/%P\t%l\n' -o -type f -printf 'file\t/%P\t%m\t%s\n' |
	awk -F "$tab" -v OFS="$tab" '
		NR == FNR { hash[substr($0, 68)] = substr($0, 1, 64); next }
		$1 == "file" { $5 = hash[$2] }
		{ print }' "$hashes" - |
	sort -t "$tab" -k 2,2 >"$entries"
grep -vE "^[a-z]+$tab/(bin/guestbench|etc/os-release|usr/share/licenses)[/$tab]" "$entries" |
	sha256sum | sed "s/^/suite$tab/; s/ .*//"
cat "$entries"
