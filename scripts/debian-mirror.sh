#!/bin/sh
# Prints the address of Debian's archive, for a machine whose own packages come from another:
# DEBIAN_MIRROR if it is set, else the one that debootstrap uses.
set -eu

if [ -n "${DEBIAN_MIRROR:-}" ]; then
	echo "${DEBIAN_MIRROR%/}"
	exit 0
fi
"$(dirname "$0")/install-packages.sh" debootstrap
sed -n 's/^DEF_MIRROR="\(.*\/debian\)"$/\1/p' /usr/sbin/debootstrap | grep . || {
	echo "Set DEBIAN_MIRROR to the address of a Debian mirror" >&2
	exit 1
}
