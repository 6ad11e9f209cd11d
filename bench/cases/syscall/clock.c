#include <time.h>

#include "bench.h"

static int64_t nanoseconds(struct timespec time)
{
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void read_clock(struct bench *b)
{
	struct timespec first;
	struct timespec last = {0};

	BENCH_CALL(b, clock_gettime(CLOCK_MONOTONIC, &first));
	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			BENCH_CALL(b, clock_gettime(CLOCK_MONOTONIC, &last));
	BENCH_VERIFY(b, nanoseconds(last) >= nanoseconds(first));
}

BENCH(clock, .name = "syscall/clock", .title = "Reading the clock", .run = read_clock,
      .summary = "clock_gettime, through the vDSO where the clocksource allows");
