#include "cases/support/batch.h"
#include "cases/support/files.h"
#include "cases/support/inodes.h"

static void create(struct bench *b)
{
	leave_freed_inodes_behind(b);
	for (uint64_t done = 0; another_batch(b, &done, FILE_BATCH);) {
		bench_start(b);
		make_files(b, FILE_BATCH, 0);
		bench_stop(b);
		/* Fails if any of them is missing. */
		remove_files(b, FILE_BATCH);
	}
}

BENCH(create, .name = "fs/create", .run = create, .disk_bytes = FILE_BATCH_DISK_BYTES,
      .params = "files=16", .summary = "Creates and closes an empty file",
      .peer = "lmbench lat_fs");
