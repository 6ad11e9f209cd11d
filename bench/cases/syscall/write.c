#include <fcntl.h>
#include <unistd.h>

#include "bench.h"

static void write_byte(struct bench *b)
{
	int fd = (int)BENCH_CALL(b, open("/dev/null", O_WRONLY));
	uint64_t total = 0;

	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			total += (uint64_t)BENCH_CALL(b, write(fd, "x", 1));
	BENCH_VERIFY(b, total == bench_count(b));
}

BENCH(write, .name = "syscall/write", .title = "A write system call", .run = write_byte,
      .params = "bytes=1", .summary = "Writes a byte to /dev/null",
      .peer = "lmbench lat_syscall write");
