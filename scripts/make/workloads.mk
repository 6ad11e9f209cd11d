# The tracer's names of system calls, from musl's list for the target.
CALL_NAMES := $(GENERATED)/system_call_names.h

$(CALL_NAMES): $(MUSL)/.built
	@mkdir -p $(@D) && awk 'BEGIN { printf "#define SYSTEM_CALL_NAMES \"" } END { print "\"" } \
		sub(/^__NR_/, "", $$2) { printf " %s=%s", $$3, $$2 }' $(MUSL)/include/bits/syscall.h >$@

$(OBJECTS)/bench/guest/workload/trace.o $(SANITIZED)/bench/guest/workload/trace.o \
	$(LINT)/bench/guest/workload/trace.c.passed: $(CALL_NAMES)

TEST_PACKAGES += strace
BENCHMARK_PACKAGES += hyperfine
