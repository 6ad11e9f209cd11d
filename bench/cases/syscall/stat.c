#include <sys/stat.h>

#include "bench.h"

static void stat_path(struct bench *b)
{
	struct stat status = {0};

	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			BENCH_CALL(b, stat("/dev/null", &status));
	BENCH_VERIFY(b, S_ISCHR(status.st_mode));
}

BENCH(stat, .name = "syscall/stat", .title = "A stat system call", .run = stat_path,
      .summary = "stat of /dev/null", .peer = "lmbench lat_syscall stat");
