/* Uses every name in the bench.h of release 0.1.0, as it was meant then. Never update this file. */
#include <unistd.h>

#include "bench.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static void use_every_call(struct bench *b)
{
	char *memory = bench_map(b, 4 * KIB);
	uint64_t done = 0;

	bench_pin(b, bench_cpu_count(b) - 1);
	if (bench_argument(b) != 7)
		bench_fail(b, "the argument is %d", (int)bench_argument(b));
	if (access(".", W_OK) != 0)
		bench_call_failed(b, "access");
	do {
		BENCH_VERIFY(b, bench_start(b) == bench_count(b));
		*memory = (char)BENCH_CALL(b, usleep(100));
		bench_stop(b);
	} while (++done < bench_count(b) && !bench_out_of_time(b));
	bench_set_count(b, (uint64_t)bench_checked(b, (long)done, "done"));
}

static void report(struct bench *b)
{
	if (bench_argument(b))
		bench_skip(b, "asked to skip");
	bench_report(b, 42);
}

BENCH(every_field, .name = "released/every-field", .run = use_every_call, .summary = "Sleeps",
      .peer = "none", .params = "us=100", .unit = BENCH_NS_PER_OP, .argument = 7, .max_count = 8,
      .samples = 4, .sample_ms = 2, .cpus = 1, .tasks = 1, .descriptors = 1, .memory_bytes = MIB,
      .disk_bytes = KIB, .keep_files = true);
BENCH(in_order, "released/in-order", use_every_call, "Sleeps", NULL, NULL, BENCH_GIB_PER_S, 7, GIB,
      2, 0, 3, 0, false, 0, 0, 0, 0, KIB, false, NULL);
BENCH(seconds, .name = "released/seconds", .run = use_every_call, .unit = BENCH_SECONDS,
      .argument = 7, .fixed_count = 1, .samples = 1, .disk_bytes = KIB);
BENCH(reported, .name = "released/reported", .run = report, .unit = BENCH_NS, .heavy = true,
      .shares = "released", .fixed_count = 1);
BENCH(skipped, .name = "released/skipped", .run = report, .unit = BENCH_NS, .argument = 1);
