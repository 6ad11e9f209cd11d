#include <unistd.h>

#include "cases/support/batch.h"
#include "cases/support/files.h"

static void close_written(struct bench *b)
{
	static const char content[4 * KIB] = "int main(void) { return 0; }\n";
	int fds[FILE_BATCH];

	for (uint64_t done = 0; another_batch(b, &done, FILE_BATCH);) {
		for (unsigned i = 0; i < FILE_BATCH; i++) {
			fds[i] = create_file(b, file_name(i).text);
			write_fully(b, fds[i], content, sizeof(content));
		}
		bench_start(b);
		for (unsigned i = 0; i < FILE_BATCH; i++)
			BENCH_CALL(b, close(fds[i]));
		bench_stop(b);
		BENCH_VERIFY(b, file_size(b, file_name(FILE_BATCH - 1).text) == sizeof(content));
		remove_files(b, FILE_BATCH);
	}
}

/* The untimed steps take nearly all of a sample, so the count is bounded. */
BENCH(close, .name = "fs/close-after-write", .run = close_written, .max_count = 32 * FILE_BATCH,
      .descriptors = FILE_BATCH, .disk_bytes = FILE_BATCH_DISK_BYTES,
      .params = "bytes=4096 files=16",
      .summary = "Closes a new file after a 4 KiB write: where a virus scanner steps in");
