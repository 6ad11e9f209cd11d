#include "cases/support/batch.h"
#include "cases/support/files.h"

#define FILE_BYTES 100

static uint64_t sum_sizes(struct bench *b)
{
	uint64_t total = 0;

	for (unsigned i = 0; i < FILE_BATCH; i++)
		total += file_size(b, file_name(i).text);
	return total;
}

static void stat_files(struct bench *b)
{
	if (fixture_is_due(b)) {
		make_files(b, FILE_BATCH, FILE_BYTES);
		settle(b, ".");
	}
	for (uint64_t done = 0; another_batch(b, &done, FILE_BATCH);) {
		bench_start(b);

		uint64_t total = sum_sizes(b);

		bench_stop(b);
		BENCH_VERIFY(b, total == FILE_BATCH * FILE_BYTES);
	}
}

BENCH(stat, .name = "fs/stat", .run = stat_files, .keep_files = true,
      .disk_bytes = FILE_BATCH_DISK_BYTES, .params = "files=16",
      .summary = "stat of a file by name", .peer = "lmbench lat_syscall stat");
