/*
 * Looking up names. Each sample first does its work once untimed: a share's cache of names and
 * attributes may expire within a second, so the figure would depend on the time between samples.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cases/support/files.h"

#define FILE_BYTES 100
#define LISTED_FILES 64

static void stat_files(struct bench *b)
{
	for (unsigned i = 0; i < FILE_BATCH; i++)
		BENCH_VERIFY(b, file_size(b, file_name(i).text) == FILE_BYTES);
}

static void stat_missing_names(struct bench *b)
{
	struct stat status;

	for (unsigned i = FILE_BATCH; i < 2 * FILE_BATCH; i++)
		BENCH_VERIFY(b, stat(file_name(i).text, &status) != 0 && errno == ENOENT);
}

static void count_file(struct bench *b, int dir, const char *name, void *count)
{
	(void)b;
	(void)dir;
	*(unsigned *)count += name[0] == 'f';
}

static void list_files(struct bench *b)
{
	int dir = (int)BENCH_CALL(b, open(".", O_RDONLY | O_DIRECTORY));
	unsigned found = 0;

	list_dir(b, dir, count_file, &found);
	close(dir);
	BENCH_VERIFY(b, found == LISTED_FILES);
}

static void prepare_files(struct bench *b, unsigned count, size_t bytes)
{
	if (fixture_is_due(b)) {
		make_files(b, count, bytes);
		settle(b, ".");
	}
}

static void time_lookups(struct bench *b, void (*look_up)(struct bench *b), unsigned batch)
{
	look_up(b);
	while (bench_batch(b, batch)) {
		bench_start(b);
		look_up(b);
		bench_stop(b);
	}
}

static void time_stat(struct bench *b)
{
	prepare_files(b, FILE_BATCH, FILE_BYTES);
	time_lookups(b, bench_argument(b) ? stat_missing_names : stat_files, FILE_BATCH);
}

static void time_listing(struct bench *b)
{
	prepare_files(b, LISTED_FILES, 0);
	time_lookups(b, list_files, 1);
}

#define KEPT_FILES .keep_files = true, .disk_bytes = FILE_BATCH_DISK_BYTES

BENCH(stat, .name = "fs/stat", .title = "Looking up a file", .run = time_stat, KEPT_FILES,
      .params = "files=16 cache=warm", .summary = "stat of a file by name, just after another",
      .peer = "lmbench lat_syscall stat");
BENCH(missing, .name = "fs/stat-missing", .title = "Looking up a missing name", .run = time_stat,
      .argument = true, KEPT_FILES, .params = "names=16 cache=warm",
      .summary = "stat of a name that does not exist, as a shell does in each directory on PATH");
BENCH(readdir, .name = "fs/readdir", .title = "Listing a directory", .run = time_listing,
      KEPT_FILES, .params = "files=64 buffer_bytes=32768 cache=warm",
      .summary = "Opens, lists and closes a directory of 64 files");
