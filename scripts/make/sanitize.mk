# The unit tests again, and each tests/fuzz/*_fuzz.c, under AddressSanitizer and UBSan.
# The sanitizers need the host's own C library, so these builds do not use musl.
TEST_ALL_PACKAGES += clang libclang-rt-dev
SANITIZED := $(BUILD)/sanitized
SANITIZE := clang -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
$(eval $(call compile_rules,$(SANITIZED),$(SANITIZE) -fsanitize=fuzzer-no-link -w $(TEST_INCLUDES),$(SOURCES)/cmocka/.unpacked))

# Jansson's string hash reads whole words past a key's end unless it is told not to.
$(SANITIZED)/jansson/%.o: LIBRARY_DEFINES += -DVALGRIND

# Cases are only ever run by the static program, so these builds leave them out.
SANITIZED_OBJECTS := $(call objects,$(SANITIZED),$(filter-out bench/cases/%,$(TESTED_SOURCES))) \
	$(call library_objects,$(SANITIZED))
SANITIZED_TESTS := $(UNIT_SOURCES:tests/unit/%.c=$(SANITIZED)/bin/%)
FUZZERS := $(patsubst tests/fuzz/%.c,$(SANITIZED)/bin/%,$(wildcard tests/fuzz/*_fuzz.c))

$(SANITIZED)/bin/%_test: $(SANITIZED)/tests/unit/%_test.o $(SANITIZED)/cmocka.o $(SANITIZED_OBJECTS) \
		$(call objects,$(SANITIZED),$(UNIT_SUPPORT_SOURCES))
	@mkdir -p $(@D) && $(SANITIZE) $^ -lm -o $@

$(SANITIZED)/bin/%_fuzz: $(SANITIZED)/tests/fuzz/%_fuzz.o $(SANITIZED_OBJECTS)
	@mkdir -p $(@D) && $(SANITIZE) -fsanitize=fuzzer $^ -lm -o $@

TEST_ALL_NEEDS += $(SANITIZED_TESTS) $(FUZZERS)
SLOW_TESTS += $(SANITIZED_TESTS)

.PHONY: fuzz
fuzz: ## Fuzz each parser for FUZZ_SECONDS (600)
	+@$(call prepare,clang libclang-rt-dev,$(FUZZERS))
	@FUZZ_SECONDS=$${FUZZ_SECONDS:-600} scripts/run-tests.sh tests/slow/fuzz.sh
