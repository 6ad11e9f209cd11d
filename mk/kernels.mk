# Debian 12's stock kernels, unpacked and not installed, and what the QEMU back end runs.
KERNELS := $(BUILD)/kernels
QEMU_PACKAGES := qemu-system-x86 cpio e2fsprogs xz-utils zstd
KERNEL_PACKAGES := debian-archive-keyring

$(KERNELS)/%/vmlinuz: scripts/fetch-kernel.sh
	@scripts/fetch-kernel.sh $* $(@D)

TEST_PACKAGES += $(QEMU_PACKAGES) $(KERNEL_PACKAGES)
TEST_NEEDS += $(KERNELS)/6.1/vmlinuz
TEST_ALL_NEEDS += $(KERNELS)/6.12/vmlinuz
