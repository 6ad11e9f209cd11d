# Debian 12's stock kernels, unpacked and not installed, and what the QEMU back end runs.
KERNELS := $(BUILD)/kernels
QEMU_PACKAGES := qemu-system-x86 cpio e2fsprogs xz-utils zstd
KERNEL_PACKAGES := debian-archive-keyring

$(KERNELS)/%/vmlinuz: scripts/fetch-kernel.sh
	@scripts/fetch-kernel.sh $* $(@D)

# `make test TESTS=...` runs only those.
BOOT_TESTS := $(if $(filter file,$(origin TESTS)),tests/slow/qemu.sh tests/slow/wsl-start.sh)
BOOT_TEST_PACKAGES := $(QEMU_PACKAGES) $(KERNEL_PACKAGES)
BOOT_TEST_NEEDS := $(KERNELS)/6.1/vmlinuz
TEST_PACKAGES += cpio e2fsprogs xz-utils zstd
TEST_ALL_PACKAGES += $(BOOT_TEST_PACKAGES)
TEST_ALL_NEEDS += $(BOOT_TEST_NEEDS) $(KERNELS)/6.12/vmlinuz

# Counted unless ARGS names another --accel. Run again, it resumes.
KERNEL_RESULTS := results/kernels
.PHONY: compare-kernels
compare-kernels: ## Compare Debian's Linux 6.1 and 6.12 in QEMU; writes results/kernels/report.html
	+@$(call prepare,$(QEMU_PACKAGES) $(KERNEL_PACKAGES),image $(KERNELS)/6.1/vmlinuz $(KERNELS)/6.12/vmlinuz)
	@$(BUILD)/guestbench boot --on qemu --out $(KERNEL_RESULTS) $(ARGS) \
		$(if $(findstring --accel,$(ARGS)),,--accel count) $(if $(findstring --profile,$(ARGS)),,--profile quick) \
		--variant 6.1 --kernel $(KERNELS)/6.1/vmlinuz --variant 6.12 --kernel $(KERNELS)/6.12/vmlinuz
	@$(BUILD)/guestbench compare $(KERNEL_RESULTS)/6.1 $(KERNEL_RESULTS)/6.12 --format html \
		>$(KERNEL_RESULTS)/report.html
	@echo "Wrote $(KERNEL_RESULTS)/report.html"
