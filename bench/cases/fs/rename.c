#include <stdio.h>

#include "cases/support/batch.h"
#include "cases/support/files.h"

#define FILE_BYTES 100

/* One file moves along a ring of names. */
static void rename_file(struct bench *b)
{
	make_files(b, 1, FILE_BYTES);
	for (uint64_t done = 0; another_batch(b, &done, FILE_BATCH);) {
		bench_start(b);
		for (unsigned i = 0; i < FILE_BATCH; i++)
			BENCH_CALL(b,
				   rename(file_name(i).text, file_name((i + 1) % FILE_BATCH).text));
		bench_stop(b);
	}
	BENCH_VERIFY(b, file_size(b, file_name(0).text) == FILE_BYTES);
	BENCH_VERIFY(b, !file_exists(file_name(FILE_BATCH - 1).text));
	remove_files(b, 1);
}

BENCH(rename, .name = "fs/rename", .run = rename_file, .disk_bytes = FILE_BATCH_DISK_BYTES,
      .params = "names=16", .summary = "Gives a file an unused name in the same directory");
