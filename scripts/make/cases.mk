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
