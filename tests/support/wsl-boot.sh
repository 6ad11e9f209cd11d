#!/bin/sh
# Imports a tarball onto a new ext4 disk, boots a real kernel in QEMU, and makes one launch as WSL
# would. The launch's two outputs and its exit status become ours; 255 means that the boot failed.
#
# usage: wsl-boot.sh [OPTION]... [-e ARGV... | -- TEXT]
#   --image FILE      $BUILD/guestbench.tar.gz
#   --kernel FILE     $BUILD/kernels/6.1/vmlinux, with lib/modules beside it
#   --cpus N          2
#   --memory MIB      4096
#   --cmdline TEXT    added to the kernel's command line
#   --features LIST   of the disk, as for mke2fs -O
#   --size SIZE       of the disk: 4G, or 1T, which is then formatted as by WSL
#   --drive DIR       drive C:, mounted at /mnt/c. Without it that mount fails
#   --cd DIR          the launch directory, as a Linux path
#   --env NAME=VALUE  passed as by WSLENV
#
# In the guest, `/init [-u USER] [--cd DIR] [-e ARGV... | -- TEXT]` makes another launch.
set -eu
PATH=$PATH:/usr/sbin:/sbin

build=${BUILD:-build}
image=$build/guestbench.tar.gz kernel=$build/kernels/6.1/vmlinux
cpus=2 memory=4096 cmdline='' features=has_journal size=4G drive='' shared='' qemu=''

work=$(mktemp -d)
trap '[ -z "$qemu" ] || kill "$qemu"; rm -rf "$work"' EXIT
trap 'exit 255' HUP INT TERM
initramfs=$work/initramfs
mkdir -p "$initramfs/modules" "$work/root"

while [ $# != 0 ]; do
	case $1 in
	--image) image=$2 ;;
	--kernel) kernel=$2 ;;
	--cpus) cpus=$2 ;;
	--memory) memory=$2 ;;
	--cmdline) cmdline=$2 ;;
	--features) features=$2 ;;
	--size) size=$2 ;;
	--drive) drive=$2 ;;
	--cd) printf '%s\0' "$1" "$2" >"$initramfs/launch" ;;
	--env) printf '%s\0' "$2" >>"$initramfs/environment" && shared=$shared${shared:+:}${2%%=*} ;;
	-e | --) break ;;
	*) echo "wsl-boot.sh: unknown option $1" >&2 && exit 255 ;;
	esac
	shift 2
done
for word; do printf '%s\0' "$word"; done >>"$initramfs/launch"
printf 'WSLENV=%s\0' "$shared" >>"$initramfs/environment"

# Numbers each module after those that it depends on. One that is not found is built in.
add_module() (
	file=$(grep -m 1 "/$(echo "$1" | sed 's/[-_]/[-_]/g')\.ko" "$work/modules") || exit 0
	[ ! -e "$work/$1.ko" ] || exit 0
	xz --decompress --stdout --force "$file" >"$work/$1.ko"
	for needed in $(grep -az -m 1 '^depends=' "$work/$1.ko" | cut -z -d= -f2 | tr ',\0' '  '); do
		add_module "$needed"
	done
	cp "$work/$1.ko" "$initramfs/modules/$((100 + $(find "$initramfs/modules" | wc -l)))-$1.ko"
)

make_initramfs() {
	find -H "$(dirname "$kernel")/lib/modules" -name '*.ko*' >"$work/modules"
	for module in virtio_pci virtio_blk crc32c_generic ext4 9pnet_virtio 9p; do
		add_module $module
	done
	cp "$build/tests/programs/wsl_init" "$initramfs/init"
	(cd "$initramfs" && find . | cpio --quiet --create --format newc) >"$work/initrd"
}

make_disk() {
	tar -xpf "$image" -C "$work/root"
	chmod 755 "$work/root"
	# A file's holes would tell mke2fs that the inode tables are zero already; WSL's disk does not.
	[ "$size" = 4G ] || set -- -G 4096 -E nodiscard,lazy_itable_init=1,lazy_journal_init=1
	mke2fs -q -t ext4 -O "$features" "$@" -d "$work/root" "$work/disk" "$size" >/dev/null
}

make_initramfs
make_disk
mkfifo "$work/stdout" "$work/stderr"
cat "$work/stdout" &
cat "$work/stderr" >&2 &

set --
[ -z "$drive" ] || set -- -device "virtio-9p-pci,fsdev=c,mount_tag=C:\\" \
	-fsdev "local,id=c,security_model=none,path=$(printf '%s\n' "$drive" | sed 's/,/,,/g')"
# The shell opens the two pipes, so that their readers end even if QEMU cannot start.
timeout 900 qemu-system-x86_64 -accel tcg,thread=multi -cpu max -smp "$cpus" -m "$memory" \
	-nodefaults -display none -no-reboot -kernel "$kernel" -initrd "$work/initrd" \
	-append "WSL_ROOT_INIT=1 panic=-1 nr_cpus=$cpus console=ttyS0 quiet tsc=reliable $cmdline" \
	-drive "file=$work/disk,format=raw,if=virtio,cache=unsafe" -serial "file:$work/console" \
	-serial "file:$work/stdout" -serial "file:$work/stderr" "$@" \
	3>"$work/stdout" 4>"$work/stderr" </dev/null &
qemu=$!
wait
qemu=

status=$(sed -n 's/.*mock: exit status \([0-9]*\).*/\1/p' "$work/console")
[ -n "$status" ] || tail -n 40 "$work/console" >&2
exit "${status:-255}"
