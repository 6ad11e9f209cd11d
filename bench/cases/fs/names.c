/* Making, closing, renaming and removing files, in batches of a fixed size. */
#include <stdio.h>
#include <unistd.h>

#include "cases/support/files.h"

#define FILE_BYTES 100

static void create(struct bench *b)
{
	leave_freed_inodes_behind(b);
	while (bench_batch(b, FILE_BATCH)) {
		bench_start(b);
		make_files(b, FILE_BATCH, 0);
		bench_stop(b);
		/* Fails if any of them is missing. */
		remove_files(b, FILE_BATCH);
	}
}

BENCH(create, .name = "fs/create", .title = "Creating a file", .run = create,
      .disk_bytes = FILE_BATCH_DISK_BYTES, .params = "files=16",
      .summary = "Creates and closes an empty file", .peer = "lmbench lat_fs");

static void unlink_files(struct bench *b)
{
	while (bench_batch(b, FILE_BATCH)) {
		make_files(b, FILE_BATCH, 0);
		bench_start(b);
		remove_files(b, FILE_BATCH);
		bench_stop(b);
	}
	BENCH_VERIFY(b, !file_exists(file_name(FILE_BATCH - 1).text));
}

BENCH(unlink, .name = "fs/unlink", .title = "Deleting a file", .run = unlink_files,
      .disk_bytes = FILE_BATCH_DISK_BYTES, .params = "files=16", .summary = "Removes an empty file",
      .peer = "lmbench lat_fs");

/* One file moves along a ring of names. */
static void rename_file(struct bench *b)
{
	make_files(b, 1, FILE_BYTES);
	while (bench_batch(b, FILE_BATCH)) {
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

BENCH(rename, .name = "fs/rename", .title = "Renaming a file", .run = rename_file,
      .disk_bytes = FILE_BATCH_DISK_BYTES, .params = "names=16",
      .summary = "Gives a file an unused name in the same directory");

static void close_written(struct bench *b)
{
	static const char content[4 * KIB] = "int main(void) { return 0; }\n";
	int fds[FILE_BATCH];

	while (bench_batch(b, FILE_BATCH)) {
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
BENCH(close, .name = "fs/close-after-write", .title = "Closing a written file",
      .run = close_written, .max_count = 32 * FILE_BATCH, .descriptors = FILE_BATCH,
      .disk_bytes = FILE_BATCH_DISK_BYTES, .params = "bytes=4096 files=16",
      .summary = "Closes a new file after a 4 KiB write: where a virus scanner steps in");
