#include "cases/support/tasks.h"

static void *count_start(void *started)
{
	++*(uint64_t *)started;
	return NULL;
}

static void create_and_join(struct bench *b)
{
	uint64_t started = 0;

	bench_pin(b, 0);
	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			join_thread(b, start_thread(b, count_start, &started));
	BENCH_VERIFY(b, started == bench_count(b));
}

BENCH(thread, .name = "process/thread", .title = "Starting a thread", .run = create_and_join,
      .summary = "Creates and joins a thread with a new stack, on one CPU",
      .peer = "LEBench thr create");
