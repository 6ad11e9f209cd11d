#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

#include "bench.h"

#define PERIOD_NS 1000000
#define SECOND_NS 1000000000

static int64_t now_ns(struct bench *b)
{
	struct timespec now;

	BENCH_CALL(b, clock_gettime(CLOCK_MONOTONIC, &now));
	return now.tv_sec * SECOND_NS + now.tv_nsec;
}

static int64_t sleep_and_see(struct bench *b)
{
	/* From now, so that one long delay counts once, and not again for each period it covers. */
	int64_t deadline = now_ns(b) + PERIOD_NS;
	const struct timespec until = {deadline / SECOND_NS, deadline % SECOND_NS};

	errno = clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
	if (errno)
		bench_call_failed(b, "clock_nanosleep");
	return now_ns(b) - deadline;
}

static int ascending(const void *left, const void *right)
{
	return (*(const int64_t *)left > *(const int64_t *)right) -
	       (*(const int64_t *)left < *(const int64_t *)right);
}

static void lateness(struct bench *b)
{
	size_t count = bench_count(b);
	int64_t *late = bench_map(b, count * sizeof(*late));
	size_t rank = (count * bench_argument(b) + 99) / 100;

	/* The default slack of 50 us is the process's own choice, and would hide the kernel. */
	prctl(PR_SET_TIMERSLACK, 1);
	bench_pin(b, 0);
	for (size_t i = 0; i < count; i++)
		late[i] = sleep_and_see(b);
	qsort(late, count, sizeof(*late), ascending);
	if (late[0] < 0)
		bench_skip(b, "timers fire early here, by up to %lld ns", (long long)-late[0]);
	bench_report(b, (double)late[rank - 1]);
}

BENCH(median, .name = "sched/timer/percentile=50", .title = "A typical timer wake-up",
      .run = lateness, .argument = 50, .unit = BENCH_NS, .limited_by = BENCH_DEVICE,
      .fixed_count = 25, .samples = 20, .params = "period_us=1000 sleeps=25 slack_ns=1",
      .summary = "How late a 1 ms sleep ends, at the median", .peer = "cyclictest");
BENCH(tail, .name = "sched/timer/percentile=99", .title = "A late timer wake-up", .run = lateness,
      .argument = 99, .unit = BENCH_NS, .limited_by = BENCH_DEVICE, .fixed_count = 200,
      .samples = 3, .heavy = true, .params = "period_us=1000 sleeps=200 slack_ns=1",
      .summary = "How late a 1 ms sleep ends, at the 99th percentile", .peer = "cyclictest");
