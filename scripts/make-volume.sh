#!/bin/sh
# Makes a virtual disk for the bootable form, with two volumes labelled GUESTBENCH: FAT, which
# any host can read, for the results, and ext4 to measure. It never replaces a file.
# usage: make-volume.sh OUT.img|OUT.vdi|OUT.vhdx|OUT.vmdk|OUT.qcow2
set -eu
PATH=$PATH:/usr/sbin:/sbin

out=$1
format=${out##*.}
case $format in
img | vdi | vhdx | vmdk | qcow2) ;;
*)
	echo "$out: the name must end in .img, .vdi, .vhdx, .vmdk or .qcow2" >&2
	exit 2
	;;
esac
if [ -e "$out" ] || [ -L "$out" ]; then
	echo "$out: exists, and may hold results; remove it first" >&2
	exit 2
fi

work=$(mktemp -d "$(realpath -- "$out").XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
disk=$work/disk.img
fat_mib=128 ext4_mib=16384

truncate --size=$((1 + fat_mib + ext4_mib))M "$disk"
printf '1MiB,%sMiB,0e\n,,83\n' $fat_mib | sfdisk --quiet "$disk"
mkfs.vfat -F 16 -s 8 -n GUESTBENCH --offset=2048 -h 2048 "$disk" $((fat_mib * 1024)) >/dev/null 2>"$work/log" || {
	cat "$work/log" >&2
	exit 1
}
mke2fs -q -F -t ext4 -b 4096 -I 256 -J size=128 -L GUESTBENCH \
	-E "offset=$(((1 + fat_mib) << 20)),lazy_itable_init=0,lazy_journal_init=0,root_owner=0:0" \
	"$disk" ${ext4_mib}M
[ "$format" = img ] || qemu-img convert -f raw -O "$format" "$disk" "$work/disk.$format"
mv -- "$work/disk.$format" "$out"
echo "Made $out"
