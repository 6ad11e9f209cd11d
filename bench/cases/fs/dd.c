#include <unistd.h>

#include "cases/support/files.h"

#define MOST_WRITES 100000
#define BATCH 50

static void append_blocks(struct bench *b)
{
	static const char zeros[KIB];
	int fd = create_file(b, "output");

	while (bench_batch(b, BATCH)) {
		bench_start(b);
		for (unsigned i = 0; i < BATCH; i++)
			write_fully(b, fd, zeros, sizeof(zeros));
		bench_stop(b);
	}
	/* A share that buffers does its writing here. */
	bench_start(b);
	BENCH_CALL(b, close(fd));
	bench_stop(b);
	BENCH_VERIFY(b, file_size(b, "output") == bench_count(b) * KIB);
	BENCH_CALL(b, unlink("output"));
}

BENCH(dd, .name = "fs/dd-1k", .title = "Appending 1 KiB to a file", .run = append_blocks,
      .max_count = MOST_WRITES, .samples = 5, .sample_ms = 120, .disk_bytes = MOST_WRITES * KIB,
      .params = "bytes=1024 close=timed",
      .summary = "Appends 1 KiB to a new file, up to 100,000 times, and closes it without a flush",
      .peer = "dd bs=1k count=100000");
