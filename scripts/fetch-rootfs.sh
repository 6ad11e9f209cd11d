#!/bin/sh
# Makes a small Debian 12 root with git and Python, for the tests of --rootfs. Only the first call
# needs root or sudo: the tarball is cached. Delete the cached copy to get a newer one.
# usage: fetch-rootfs.sh OUT.tar
set -eu

out=$1
scripts=$(realpath "$(dirname "$0")")
cache=${GUESTBENCH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/guestbench}
cached=$cache/rootfs-bookworm.tar

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

fill_cache() (
	echo "Making a Debian root with git and Python" >&2
	mirror=$("$scripts/debian-mirror.sh")
	work=$(mktemp -d "$cached.XXXXXX")
	trap 'as_root rm -rf --one-file-system "$work"' EXIT
	trap 'exit 1' HUP INT TERM
	# Its mounts end with the namespace, so that none is there when the directory is removed.
	as_root unshare --mount /usr/sbin/debootstrap --variant=minbase --include=git,python3-minimal \
		bookworm "$work/root" "$mirror" >"$work/log" || { tail -n 20 "$work/log" >&2 && exit 1; }
	# Each boot unpacks it, so it loses what no test reads.
	as_root tar -c -C "$work/root" --exclude=./var/cache/apt --exclude=./var/lib/apt \
		--exclude=./usr/share/doc --exclude=./usr/share/locale --exclude=./usr/share/man \
		--exclude=./usr/share/zoneinfo --exclude='*perl*' --exclude=gconv . >"$work/root.tar"
	mv "$work/root.tar" "$cached"
)

mkdir -p "$cache" "$(dirname "$out")"
exec 9>"$cached.lock"
flock 9
[ -f "$cached" ] || fill_cache
ln -f "$cached" "$out" 2>/dev/null || cp "$cached" "$out"
