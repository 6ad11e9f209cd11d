#include <fcntl.h>
#include <unistd.h>

#include "cases/support/batch.h"
#include "cases/support/files.h"

#define FILES 64

static void count_file(struct bench *b, int dir, const char *name, void *count)
{
	(void)b;
	(void)dir;
	*(unsigned *)count += name[0] == 'f';
}

static void list_files(struct bench *b)
{
	if (fixture_is_due(b)) {
		make_files(b, FILES, 0);
		settle(b, ".");
	}
	for (uint64_t done = 0; another_batch(b, &done, 1);) {
		unsigned found = 0;

		bench_start(b);

		int dir = (int)BENCH_CALL(b, open(".", O_RDONLY | O_DIRECTORY));

		list_dir(b, dir, count_file, &found);
		close(dir);
		bench_stop(b);
		BENCH_VERIFY(b, found == FILES);
	}
}

BENCH(readdir, .name = "fs/readdir", .run = list_files, .keep_files = true,
      .disk_bytes = FILE_BATCH_DISK_BYTES, .params = "files=64 buffer_bytes=32768",
      .summary = "Opens, lists and closes a directory of 64 files");
