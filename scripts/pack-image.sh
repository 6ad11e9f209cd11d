#!/bin/sh
# Packs a directory so that the same files always give the same bytes.
# usage: pack-image.sh ROOT OUT.tar[.gz]
set -eu
export LC_ALL=C
unset TAR_OPTIONS GZIP

root=$1 out=$2
trap 'rm -f "$out.part" "$out.part.gz"' EXIT

# 2020-01-01, not 0: make and Go's cache take a time of 0 for a missing file.
find "$root" -mindepth 1 -maxdepth 1 -printf '%P\0' | sort -z |
	tar --create --file "$out.part" --force-local --format=gnu --sort=name --mtime=@1577836800 \
		--owner=0 --group=0 --numeric-owner --directory "$root" --null --files-from -

case $out in
*.gz) gzip --no-name --best "$out.part" && mv "$out.part.gz" "$out" ;;
*) mv "$out.part" "$out" ;;
esac
