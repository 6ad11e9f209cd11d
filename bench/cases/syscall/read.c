#include <fcntl.h>
#include <unistd.h>

#include "bench.h"

static void read_byte(struct bench *b)
{
	int fd = (int)BENCH_CALL(b, open("/dev/zero", O_RDONLY));
	uint64_t total = 0;
	char byte = 1;

	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			total += (uint64_t)BENCH_CALL(b, read(fd, &byte, 1));
	BENCH_VERIFY(b, total == bench_count(b) && byte == 0);
}

BENCH(read, .name = "syscall/read", .title = "A read system call", .run = read_byte,
      .params = "bytes=1", .summary = "Reads a byte from /dev/zero",
      .peer = "lmbench lat_syscall read");
