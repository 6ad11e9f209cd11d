# The image and the program for 64-bit Arm: the same rules, run again with a cross compiler.
AARCH64 := $(BUILD)/aarch64
AARCH64_PACKAGES := gcc-aarch64-linux-gnu linux-libc-dev-arm64-cross

# A static musl program never applies RELRO, which on Arm pads each file to 64 KiB.
ifneq ($(filter aarch64%,$(CROSS) $(shell uname -m)),)
MUSL_LDFLAGS += -Wl,-z,norelro
endif

.PHONY: aarch64 aarch64-products
aarch64: ## Build the image and the program for 64-bit Arm, in build/aarch64
	+@$(call prepare,$(AARCH64_PACKAGES),aarch64-products)
	@echo "Built $(AARCH64)/guestbench.tar.gz $(AARCH64)/guestbench"

aarch64-products:
	+@$(MAKE) BUILD=$(AARCH64) CROSS=aarch64-linux-gnu- image $(AARCH64)/guestbench.oci.tar

TEST_ALL_PACKAGES += $(AARCH64_PACKAGES) qemu-system-arm
TEST_ALL_NEEDS += aarch64-products $(BUILD)/kernels/6.1-arm64/vmlinuz
