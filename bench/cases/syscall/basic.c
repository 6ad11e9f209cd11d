#include <unistd.h>

#include "bench.h"

static void call_getppid(struct bench *b)
{
	pid_t parent = getppid();
	pid_t last = -1;

	for (uint64_t left = bench_start(b); left; left--)
		last = getppid();
	bench_stop(b);
	BENCH_VERIFY(b, last == parent);
}

BENCH(basic, .name = "syscall/basic", .run = call_getppid, .samples = 60,
      .summary = "getppid: into the kernel and back", .peer = "perf bench syscall basic");
