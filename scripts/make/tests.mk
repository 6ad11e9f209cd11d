# Tests are found by name: tests/unit/*_test.c and tests/cli/*.sh for `make test`, and
# tests/slow/*.sh for `make test-all`. `make test TESTS=...` runs some of them.
CMOCKA_DEFINES := -D_GNU_SOURCE -DHAVE_SIGNAL_H -DHAVE_INTTYPES_H -DHAVE_STRINGS_H -DHAVE_SIGLONGJMP \
	-DHAVE_STRSIGNAL -DHAVE_GCC_THREAD_LOCAL_STORAGE
TEST_INCLUDES := -Itests -isystem $(SOURCES)/cmocka/include

UNIT_SOURCES := $(sort $(wildcard tests/unit/*_test.c))
UNIT_SUPPORT_SOURCES := $(sort $(wildcard tests/support/*.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
TESTED_SOURCES := $(filter-out %/main.c,$(LINUX_SOURCES))

TESTS := $(UNIT_TESTS) $(sort $(wildcard tests/cli/*.sh))
SLOW_TESTS := $(sort $(wildcard tests/slow/*.sh))

$(OBJECTS)/tests/%.o: EXTRA_CFLAGS := $(TEST_INCLUDES) -Wno-conversion -Wno-unused-parameter
$(call objects,$(OBJECTS),$(UNIT_SOURCES) $(UNIT_SUPPORT_SOURCES)): $(SOURCES)/cmocka/.unpacked

$(BUILD)/tests/unit/%: $(OBJECTS)/tests/unit/%.o $(OBJECTS)/cmocka.o $(call library_objects,$(OBJECTS)) \
		$(call objects,$(OBJECTS),$(TESTED_SOURCES) $(UNIT_SUPPORT_SOURCES))
	@mkdir -p $(@D) && $(CC) $(MUSL_LDFLAGS) $^ -o $@

# tests/programs/NAME.c is a small static program that a test script runs.
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
$(BUILD)/tests/programs/%: $(OBJECTS)/tests/programs/%.o
	@mkdir -p $(@D) && $(CC) $(MUSL_LDFLAGS) $^ -o $@

TEST_NEEDS += image $(UNIT_TESTS) $(TEST_PROGRAMS)

# guestbench, beside a suite of the cases in tests/cases.
MISBEHAVING := $(BUILD)/tests/misbehaving
$(MISBEHAVING)/$(LIBEXEC)/suite: $(call program_objects,$(filter-out bench/cases/%,$(SUITE_SOURCES)) \
		$(wildcard tests/cases/*.c bench/cases/support/*.c))
	@mkdir -p $(@D) && $(CC) $(MUSL_LDFLAGS) $^ -o $@
$(MISBEHAVING)/guestbench $(MISBEHAVING)/$(LIBEXEC)/sh: $(MISBEHAVING)/%: $(BUILD)/%
	@install -D $< $@
$(BUILD)/tests/guestbench-misbehaving: $(addprefix $(MISBEHAVING)/,guestbench $(LIBEXEC)/suite $(LIBEXEC)/sh)
	@ln -sf misbehaving/guestbench $@
TEST_NEEDS += $(BUILD)/tests/guestbench-misbehaving
