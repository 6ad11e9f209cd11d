#include <errno.h>
#include <spawn.h>

#include "cases/support/exec_target.h"
#include "cases/support/tasks.h"

static void spawn(struct bench *b)
{
	char *const arguments[] = {exec_target(b), NULL};

	bench_pin(b, 0);
	for (uint64_t left = bench_start(b); left; left--) {
		pid_t child;

		errno = posix_spawn(&child, arguments[0], NULL, NULL, arguments, (char *[]){NULL});
		if (errno)
			bench_call_failed(b, "posix_spawn");
		reap(b, child, EXEC_TARGET_STATUS);
	}
	bench_stop(b);
}

BENCH(spawn, .name = "process/spawn", .run = spawn, .disk_bytes = EXEC_TARGET_DISK_BYTES,
      .summary = "posix_spawn of a static program that exits at once, and wait, on one CPU");
