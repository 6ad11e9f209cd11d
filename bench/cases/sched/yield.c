#include <sched.h>

#include "bench.h"

static void yield(struct bench *b)
{
	uint64_t succeeded = 0;

	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			succeeded += sched_yield() == 0;
	BENCH_VERIFY(b, succeeded == bench_count(b));
}

BENCH(yield, .name = "sched/yield", .title = "Yielding the CPU", .run = yield,
      .summary = "sched_yield with nothing else to run: one pass through the scheduler",
      .peer = "will-it-scale sched_yield");
