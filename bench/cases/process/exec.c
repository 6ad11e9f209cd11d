#include <unistd.h>

#include "cases/support/exec_target.h"
#include "cases/support/tasks.h"

static void fork_and_exec(struct bench *b)
{
	char *const arguments[] = {exec_target(b), NULL};

	bench_pin(b, 0);
	for (uint64_t left = bench_start(b); left; left--) {
		pid_t child = start_process(b);

		if (child == 0)
			BENCH_CALL(b, execve(arguments[0], arguments, (char *[]){NULL}));
		reap(b, child, EXEC_TARGET_STATUS);
	}
	bench_stop(b);
}

BENCH(exec, .name = "process/exec", .run = fork_and_exec, .disk_bytes = EXEC_TARGET_DISK_BYTES,
      .summary = "fork, exec of a static program that exits at once, and wait, on one CPU",
      .peer = "lmbench lat_proc exec");
