# The image: BusyBox, the tarball, and its content in $(BUILD)/root.
BUILD_PACKAGES += linux-libc-dev patch
SHIPPED_SOURCES := busybox jansson libmd musl zlib

$(BUILD)/busybox/busybox: $(wildcard config/busybox*) scripts/build-busybox.sh $(SOURCES)/busybox/.unpacked $(MUSL)/.built
	@echo "Building BusyBox"
	@CROSS=$(CROSS) CODE_FLAGS='$(CODE_FLAGS)' scripts/build-busybox.sh $(SOURCES)/busybox config/busybox $(MUSL) $(@D)

$(BUILD)/image-description: scripts/describe-build.sh Makefile $(SHIPPED_SOURCES:%=config/sources/%) \
		$(BUILD)/$(LIBEXEC)/suite
	@$< $(VERSION) $(CC) $(filter config/%,$^) >$@

# All that scripts/stage-image.sh reads. The directories are listed so that a removed file counts.
STAGE_INPUTS := $(addprefix $(BUILD)/,init guestbench-in-image $(LIBEXEC)/suite busybox/busybox image-description) \
	LICENSE $(shell find rootfs) $(addprefix scripts/,make-image.sh stage-image.sh write-manifest.sh pack-image.sh)

$(BUILD)/guestbench.tar.gz: $(STAGE_INPUTS)
	@scripts/make-image.sh $@ guestbench
	@rm -rf $(BUILD)/root && mkdir $(BUILD)/root && \
		tar -xpmzf $@ --force-local --no-same-owner -C $(BUILD)/root

# Typed by hand and alone, it installs the packages first; elsewhere it is a plain prerequisite.
.PHONY: image
IMAGE_PRODUCTS := $(BUILD)/guestbench.tar.gz $(BUILD)/guestbench
ifeq ($(MAKELEVEL)$(filter-out image,$(MAKECMDGOALS)),0)
image: ## Build the image, build/guestbench.tar.gz, and the program
	+@$(call prepare,,image)
	@echo "Built $(IMAGE_PRODUCTS)"
else
image: $(IMAGE_PRODUCTS)
endif
