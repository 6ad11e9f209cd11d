#include <fcntl.h>
#include <unistd.h>

#include "bench.h"

static int open_and_close(struct bench *b)
{
	int fd = (int)BENCH_CALL(b, open("/dev/null", O_RDONLY));

	BENCH_CALL(b, close(fd));
	return fd;
}

static void open_path(struct bench *b)
{
	int first = open_and_close(b);
	int last = -1;

	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			last = open_and_close(b);
	BENCH_VERIFY(b, last == first);
}

BENCH(open, .name = "syscall/open", .title = "Opening a file", .run = open_path,
      .summary = "Opens and closes /dev/null", .peer = "lmbench lat_syscall open");
