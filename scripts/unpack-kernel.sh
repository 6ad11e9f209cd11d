#!/bin/sh
# Prints the vmlinux inside a bzImage that is packed with xz. Emulated, such a kernel spends half
# of a short boot on unpacking itself.
# usage: unpack-kernel.sh BZIMAGE
set -eu

# setup_sects and payload_offset, in the x86 boot protocol's header.
sectors=$(od -An -tu1 -j497 -N1 "$1")
payload=$(od -An -tu4 -j584 -N4 "$1")
tail -c +$(((sectors + 1) * 512 + payload + 1)) "$1" | xz --decompress --single-stream
