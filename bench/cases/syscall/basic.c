#include <unistd.h>

#include "bench.h"

static void call_getppid(struct bench *b)
{
	pid_t parent = getppid();
	pid_t last = -1;

	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			last = getppid();
	BENCH_VERIFY(b, last == parent);
}

BENCH(basic, .name = "syscall/basic", .title = "A plain system call", .run = call_getppid,
      .samples = 60, .summary = "getppid: into the kernel and back",
      .peer = "perf bench syscall basic");
