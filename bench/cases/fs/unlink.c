#include "cases/support/batch.h"
#include "cases/support/files.h"

static void unlink_files(struct bench *b)
{
	for (uint64_t done = 0; another_batch(b, &done, FILE_BATCH);) {
		make_files(b, FILE_BATCH, 0);
		bench_start(b);
		remove_files(b, FILE_BATCH);
		bench_stop(b);
	}
	BENCH_VERIFY(b, !file_exists(file_name(FILE_BATCH - 1).text));
}

BENCH(unlink, .name = "fs/unlink", .run = unlink_files, .disk_bytes = FILE_BATCH_DISK_BYTES,
      .params = "files=16", .summary = "Removes an empty file", .peer = "lmbench lat_fs");
