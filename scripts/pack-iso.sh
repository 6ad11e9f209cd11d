#!/bin/sh
# Builds an ISO that boots the image by BIOS or UEFI, from a DVD drive or a USB stick.
# usage: KERNEL=FILE [MODULES=DIR] [CMDLINE=TEXT] pack-iso.sh IMAGE OUT.iso [RUN-OPTION]...
set -eu
umask 022

image=$1 out=$2
shift 2
guestbench=${BUILD:-build}/guestbench

refuse() {
	echo "$*" >&2
	exit 2
}

[ -n "${KERNEL:-}" ] || refuse "Name a kernel: make iso KERNEL=/boot/vmlinuz-$(uname -r)"
[ ! -e "$out" ] || [ -f "$out" ] || refuse "$out: not a regular file"
# GRUB would pass these on with backslashes before them.
case ${CMDLINE:-} in
*[\"\'\\]*) refuse "CMDLINE cannot hold quotes or backslashes" ;;
esac
for option; do
	case $option in
	--dir* | --out* | --workload* | --format*)
		refuse "$option: the bootable form has its own directories and output; a workload needs a pack"
		;;
	esac
done
"$guestbench" run "$@" --help >/dev/null

# shellcheck source=scripts/work-dir.sh
. "$(dirname "$0")/work-dir.sh"
make_work_dir
boot=$work/iso/boot
machine=$work/overlay/machine
mkdir -p "$boot/grub" "$machine"

"$guestbench" initramfs --image "$image" --kernel "$KERNEL" ${MODULES:+--modules "$MODULES"} \
	--out "$boot/initramfs"
cp "$KERNEL" "$boot/vmlinuz"
grub-file --is-x86-linux "$boot/vmlinuz" || refuse "$KERNEL: the ISO needs an x86 bzImage"

install -m 644 config/bootable/volumes config/bootable/session.sh "$machine"
printf '%s\0' /bin/sh /machine/session.sh "$@" >"$machine/command"
(cd "$work/overlay" && find machine | cpio --quiet --create --format=newc --owner=+0:+0) \
	>>"$boot/initramfs"

# Each word in quotes, since GRUB's language gives $ and ; a meaning.
own_arguments=$(printf '%s' "${CMDLINE:-}" | tr '\t\n' '  ' | sed "s/[^ ][^ ]*/'&'/g")
# The last console is the one that shows the run. 1024 pixels hold the table's 100 columns.
cat >"$boot/grub/grub.cfg" <<END
set timeout=1
insmod all_video
menuentry guestbench {
	set gfxpayload=1024x768,auto
	linux /boot/vmlinuz console=ttyS0,115200 console=tty0 quiet rdinit=/sbin/init guestbench=machine $own_arguments
	initrd /boot/initramfs
}
END

# The ISO's own label must not be GUESTBENCH, which marks a volume to write to.
grub-mkrescue --locales= --fonts= --themes= --output="$work/out.iso" "$work/iso" \
	-volid GUESTBENCH_BOOT >"$work/log" 2>&1 || {
	cat "$work/log" >&2
	exit 1
}
# In two steps, so that a full disk leaves an earlier ISO whole.
part=$(mktemp "$out.XXXXXX")
mv "$work/out.iso" "$part" || { rm -f "$part" && exit 1; }
mv "$part" "$out"
echo "Built $out"
