# The image as a bootable ISO, and a disk for its results. docs/kernels.md describes both.
ISO_PACKAGES := grub-common grub-pc-bin grub-efi-amd64-bin xorriso mtools cpio xz-utils zstd
VOLUME_PACKAGES := dosfstools e2fsprogs fdisk qemu-utils
TEST_ALL_PACKAGES += $(ISO_PACKAGES) $(VOLUME_PACKAGES) ovmf

# The recipes read what the user sets from the environment, so that any path is safe.
.PHONY: iso volume
iso: ## Build build/guestbench.iso around KERNEL=FILE, for VirtualBox, Hyper-V or a PC
	+@$(call prepare,$(ISO_PACKAGES),image)
	@set -f; scripts/pack-iso.sh "$${IMAGE:-$(BUILD)/guestbench.tar.gz}" \
		"$${ISO:-$(BUILD)/guestbench.iso}" $(ARGS)

volume: ## Make a virtual disk for the ISO's results: VOLUME=NAME.vdi, .vhdx or .img
	@scripts/install-packages.sh $(VOLUME_PACKAGES)
	@scripts/make-volume.sh "$${VOLUME:-guestbench-volume.img}"
