# guestbench.exe, and the tests that run it under Wine against a stand-in wsl.exe.
WINDOWS_PACKAGES := gcc-mingw-w64-x86-64-win32
MINGW := x86_64-w64-mingw32-gcc
WINDOWS := $(BUILD)/windows

# mingw's printf and strtod round as musl's do, and SSE2 arithmetic is the same on both systems.
MINGW_FLAGS := -O2 -D__USE_MINGW_ANSI_STDIO=1 -D_WIN32_WINNT=0x0A00
MINGW_LINK = $(MINGW) -static -s -Wl,--no-insert-timestamp $^ -ladvapi32 -lntdll -luserenv -o $@
$(eval $(call compile_rules,$(WINDOWS),$(MINGW) $(MINGW_FLAGS)))
# mingw's isfinite and its kin narrow their argument in a branch that is never taken.
$(WINDOWS)/%.o: EXTRA_CFLAGS := -Wno-float-conversion

WINDOWS_SYSTEM_SOURCES := $(wildcard bench/base/*.c bench/os/*.c bench/os/win32/*.c)
WINDOWS_SOURCES := $(sort bench/main.c $(WINDOWS_SYSTEM_SOURCES) $(WIN32_ONLY_SOURCES) \
	$(wildcard $(patsubst %,bench/%/*.c,result suite compare report wsl boot)) \
	$(wildcard bench/workload/ini.c bench/workload/definition.c) \
	$(wildcard $(patsubst %,bench/cli/%.c,arguments command boot compare show check collect)))

$(BUILD)/guestbench.exe: $(call objects,$(WINDOWS),$(WINDOWS_SOURCES)) $(call library_objects,$(WINDOWS))
	@$(MINGW_LINK)

.PHONY: windows
windows: ## Build guestbench.exe and the image that it boots
	+@$(call prepare,$(WINDOWS_PACKAGES),$(BUILD)/guestbench.exe image)

STAND_IN := $(BUILD)/tests/wsl.exe
$(STAND_IN): $(call library_objects,$(WINDOWS)) $(call objects,$(WINDOWS),$(WINDOWS_SYSTEM_SOURCES) \
		$(wildcard tests/wsl-stand-in/win32/*.c bench/wsl/config*.c bench/result/result.c))
	@mkdir -p $(@D) && $(MINGW_LINK)

# bsdutils has script(1), which gives the tests a terminal.
TEST_ALL_PACKAGES += $(WINDOWS_PACKAGES) wine wine64 bsdutils
TEST_ALL_NEEDS += $(BUILD)/guestbench.exe $(STAND_IN)
