#include "cases/support/channel.h"

/*
 * perf times the fork and the wait too. The count is fixed, so that their share is, and long: the
 * two tasks start on one CPU, and the scheduler takes thousands of trips to settle where they run.
 */
static void as_perf_does(struct bench *b)
{
	struct channel channel = channel_open(b, CHANNEL_PIPES);
	uint64_t rounds = bench_start(b);
	pid_t partner = channel_start_echo(b, channel.theirs, sizeof(int), rounds, UNPINNED);

	channel_ping(b, channel.ours, sizeof(int), rounds);
	reap(b, partner, 0);
	bench_stop(b);
}

static void pinned(struct bench *b)
{
	channel_time_round_trips(b, CHANNEL_PIPES, sizeof(int), (enum placement)bench_argument(b));
}

BENCH(unpinned, .name = "sched/pipe", .run = as_perf_does, .fixed_count = 20000, .samples = 6,
      .params = "bytes=4 loops=20000",
      .summary = "A round trip between two processes over two pipes, wherever the kernel puts them",
      .peer = "perf bench sched pipe");
BENCH(same, .name = "sched/pipe/pin=same", .run = pinned, .argument = SAME_CPU, .params = "bytes=4",
      .summary = "A pipe round trip on one CPU: two context switches",
      .peer = "taskset -c 0 perf bench sched pipe");
BENCH(cross, .name = "sched/pipe/pin=cross", .run = pinned, .argument = CROSS_CPU, .cpus = 2,
      .params = "bytes=4", .summary = "A pipe round trip across two CPUs: two wake-ups from idle");
