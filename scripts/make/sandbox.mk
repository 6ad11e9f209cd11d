# What `boot --on sandbox` runs, and what its tests use.
RUN_PACKAGES += bubblewrap tar gzip
TEST_PACKAGES += util-linux procps

# Release 0.1.0, from the history, for tests/slow/released.sh. It borrows today's musl and BusyBox,
# on which nothing that passes between the host and the guest depends.
RELEASED_COMMIT := c8118c9ee491eb18cde6c77a996ee8e2ef49aa58
RELEASED := $(BUILD)/tests/released
$(RELEASED)/build/guestbench.tar.gz: | $(MUSL)/.built $(BUILD)/busybox/busybox
	@echo "Building release 0.1.0"
	@rm -rf $(RELEASED) && mkdir -p $(RELEASED)/build/busybox && cp -R $(MUSL) $(RELEASED)/build
	@cp $(BUILD)/busybox/busybox $(BUILD)/busybox/applets $(RELEASED)/build/busybox
	@git archive -o $(RELEASED)/source.tar $(RELEASED_COMMIT) && tar -xf $(RELEASED)/source.tar -C $(RELEASED)
	@$(MAKE) -s -C $(RELEASED) BUILD=build build/sources/busybox/.unpacked build/sources/musl/.unpacked
	@$(MAKE) -s -C $(RELEASED) BUILD=build -o build/musl/.built -o build/busybox/busybox \
		build/guestbench.tar.gz
TEST_ALL_NEEDS += $(RELEASED)/build/guestbench.tar.gz

# A user's own userland, for tests/slow/rootfs.sh.
$(BUILD)/tests/debian.tar: scripts/fetch-rootfs.sh
	@$< $@
TEST_ALL_PACKAGES += debootstrap
TEST_ALL_NEEDS += $(BUILD)/tests/debian.tar
