# What scripts/peers/parsers.sh runs: the parsers, without the commands around them.
BENCHMARK_NEEDS += $(BUILD)/benchmarks/parse

$(BUILD)/benchmarks/parse: $(call objects,$(OBJECTS),scripts/peers/programs/parse.c $(TESTED_SOURCES)) \
		$(call library_objects,$(OBJECTS))
	@mkdir -p $(@D) && $(CC) $(MUSL_LDFLAGS) $^ -o $@
