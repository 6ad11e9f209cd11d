# guestbench.exe, and the tests that run it under Wine against a mock wsl.exe.
WINDOWS_PACKAGES := gcc-mingw-w64-x86-64-win32
MINGW := x86_64-w64-mingw32-gcc
WINDOWS := $(BUILD)/windows

# mingw's printf and strtod round as musl's do, and SSE2 arithmetic is the same on both systems.
MINGW_FLAGS := -O2 -D__USE_MINGW_ANSI_STDIO=1 -D_WIN32_WINNT=0x0A00
MINGW_LINK = $(MINGW) -static -s -Wl,--no-insert-timestamp $^ -ladvapi32 -lntdll -luserenv -lws2_32 -o $@
$(eval $(call compile_rules,$(WINDOWS),$(MINGW) $(MINGW_FLAGS)))
# mingw's isfinite and its kin narrow their argument in a branch that is never taken.
$(WINDOWS)/%.o: EXTRA_CFLAGS := -Wno-float-conversion

LINUX_HOST_SOURCES := $(foreach name,sandbox container qemu,bench/host/backend/$(name)/%) \
	bench/host/backend/linux.c \
	$(patsubst %,bench/host/kernel/%.c,kernel modules modinfo initramfs) \
	$(patsubst %,bench/host/cli/%.c,run initramfs)
WINDOWS_SYSTEM_SOURCES := $(wildcard bench/lib/*.c bench/lib/base/*.c bench/lib/os/*.c bench/lib/os/win32/*.c)
WINDOWS_SOURCES := $(filter-out bench/cases/% bench/guest/% bench/lib/os/posix/% $(LINUX_HOST_SOURCES),$(ALL_SOURCES))

$(BUILD)/guestbench.exe: $(call objects,$(WINDOWS),$(WINDOWS_SOURCES)) $(call library_objects,$(WINDOWS))
	@$(MINGW_LINK)

.PHONY: windows
# TO counts only on the command line: it is too common a name to take from the environment.
windows: export WINDOWS_DIR = $(if $(filter command line,$(origin TO)),$(TO))
windows: ## Build guestbench.exe and the image that it boots; TO=/mnt/c/guestbench copies them there
	+@$(call prepare,$(WINDOWS_PACKAGES),$(BUILD)/guestbench.exe image)
	@[ -z "$$WINDOWS_DIR" ] || { mkdir -p -- "$$WINDOWS_DIR" && \
		cp -- $(BUILD)/guestbench.exe $(filter %.tar.gz,$(IMAGE_PRODUCTS)) "$$WINDOWS_DIR"; }
	@echo "guestbench.exe and its image are in $${WINDOWS_DIR:-$(BUILD)}"

MOCK := $(BUILD)/tests/wsl.exe
$(MOCK): $(call library_objects,$(WINDOWS)) $(call objects,$(WINDOWS),$(WINDOWS_SYSTEM_SOURCES) \
		$(wildcard tests/wsl-mock/win32/*.c bench/host/wslconfig/*.c bench/lib/result/result.c))
	@mkdir -p $(@D) && $(MINGW_LINK)

# bsdutils has script(1), which gives the tests a terminal.
TEST_ALL_PACKAGES += $(WINDOWS_PACKAGES) wine wine64 bsdutils
TEST_ALL_NEEDS += $(BUILD)/guestbench.exe $(MOCK)
