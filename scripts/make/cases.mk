# The page that lists the cases, and what the benchmarks of the cases need.
BENCHMARK_PACKAGES += linux-perf fio rt-tests util-linux
TEST_PACKAGES += util-linux bubblewrap mount

BARE_LOOP := $(BUILD)/benchmarks/bare_loop
BENCHMARK_NEEDS += $(BARE_LOOP)
$(OBJECTS)/scripts/peers/programs/%.o: EXTRA_CFLAGS := -O2 -falign-loops=64
$(BARE_LOOP): $(OBJECTS)/scripts/peers/programs/bare_loop.o
	@mkdir -p $(@D) && $(CC) $(MUSL_LDFLAGS) $^ -o $@

.PHONY: metrics-page
metrics-page: ## Write docs/metrics.md from the registered cases
	+@$(call prepare,jq,$(BUILD)/guestbench)
	@scripts/metrics-page.sh $(BUILD)/guestbench >$(BUILD)/metrics.md
	@mv $(BUILD)/metrics.md docs/metrics.md

# The contract test, and the same with faults planted in copies of four source files.
CONTRACT_SOURCES := tests/contract/contract.c $(sort $(wildcard bench/cases/*/*.c))
FAULTY_SOURCES := $(addprefix bench/cases/,syscall/basic.c fs/blocks.c mem/bandwidth.c support/tasks.c)
CASE_RUNNER := $(call program_objects,$(filter-out bench/cases/% %/main.c,$(SUITE_SOURCES)))
link_wrapped = mkdir -p $(@D) && $(CC) $(MUSL_LDFLAGS) $^ -o $@ \
	$$(sed -n 's/^\(WRAP\|COUNT\)(\([a-z_]*\).*/-Wl,--wrap=\2/p' $(1))

$(BUILD)/faulty/%.c: %.c tests/contract/faults.sed
	@mkdir -p $(@D) && sed -f tests/contract/faults.sed $< >$@
$(BUILD)/tests/contract: $(call objects,$(OBJECTS),$(CONTRACT_SOURCES)) $(CASE_RUNNER)
	@$(call link_wrapped,tests/contract/contract.c)
$(BUILD)/tests/contract-faulty: $(CASE_RUNNER) $(call objects,$(OBJECTS), \
		$(filter-out $(FAULTY_SOURCES),$(CONTRACT_SOURCES)) $(FAULTY_SOURCES:%=$(BUILD)/faulty/%))
	@$(call link_wrapped,tests/contract/contract.c)
TEST_NEEDS += $(BUILD)/tests/contract $(BUILD)/tests/contract-faulty

# guestbench and its image, with the slowdowns of tests/contract/slowdowns.c in the suite.
PLANTED := $(BUILD)/tests/planted
$(PLANTED)/$(LIBEXEC)/suite: $(call program_objects,$(SUITE_SOURCES) tests/contract/slowdowns.c)
	@$(call link_wrapped,tests/contract/slowdowns.c) -s
$(PLANTED)/guestbench $(PLANTED)/$(LIBEXEC)/sh: $(PLANTED)/%: $(BUILD)/%
	@install -D $< $@
$(PLANTED)/guestbench.tar.gz: $(addprefix $(PLANTED)/,guestbench $(LIBEXEC)/suite $(LIBEXEC)/sh) $(BUILD)/guestbench.tar.gz
	@install -D $(PLANTED)/$(LIBEXEC)/suite $(PLANTED)/overlay/usr/$(LIBEXEC)/suite
	@scripts/make-image.sh $@ guestbench $(PLANTED)/overlay
TEST_NEEDS += $(PLANTED)/guestbench.tar.gz
BENCHMARK_NEEDS += $(PLANTED)/guestbench.tar.gz
