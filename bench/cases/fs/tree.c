/* A small source tree: what a checkout writes, and what a search or a build reads. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cases/support/files.h"

#define DIRS 5
#define FILES 30
#define TREE_BYTES (FILES / 6 * (200 + 900 + 2500 + 5000 + 11000 + 30000))

static const char *const dirs[DIRS] = {"tree", "tree/include", "tree/src", "tree/src/core",
				       "tree/src/core/tests"};
static const unsigned sizes[] = {200, 900, 2500, 5000, 11000, 30000};

struct paths {
	char of_file[FILES][40];
};

struct totals {
	unsigned files;
	uint64_t bytes;
};

static void name_files(struct paths *paths)
{
	for (unsigned i = 0; i < FILES; i++)
		snprintf(paths->of_file[i], sizeof(paths->of_file[i]), "%s/%s", dirs[i / 6],
			 file_name(i).text);
}

static void write_tree(struct bench *b, const struct paths *paths)
{
	for (unsigned i = 0; i < DIRS; i++)
		BENCH_CALL(b, mkdir(dirs[i], 0700));
	for (unsigned i = 0; i < FILES; i++)
		make_file(b, paths->of_file[i], sizes[i % 6]);
}

static void remove_tree(struct bench *b, const struct paths *paths)
{
	for (unsigned i = 0; i < FILES; i++)
		BENCH_CALL(b, unlink(paths->of_file[i]));
	for (unsigned i = DIRS; i > 0; i--)
		BENCH_CALL(b, rmdir(dirs[i - 1]));
}

static void scan(struct bench *b, int dir, const char *name, void *context)
{
	static char content[32 * KIB];
	struct totals *totals = context;
	struct stat status;

	BENCH_CALL(b, fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW));

	int fd = (int)BENCH_CALL(b, openat(dir, name, O_RDONLY));

	if (S_ISDIR(status.st_mode)) {
		list_dir(b, fd, scan, totals);
	} else {
		totals->files++;
		for (long length; (length = BENCH_CALL(b, read(fd, content, sizeof(content))));)
			totals->bytes += (uint64_t)length;
	}
	close(fd);
}

static void time_writing(struct bench *b)
{
	struct paths paths;

	name_files(&paths);
	leave_freed_inodes_behind(b);
	while (bench_batch(b, 1)) {
		bench_start(b);
		write_tree(b, &paths);
		bench_stop(b);
		BENCH_VERIFY(b, file_size(b, paths.of_file[FILES - 1]) == sizes[(FILES - 1) % 6]);
		remove_tree(b, &paths);
	}
}

static void time_scanning(struct bench *b)
{
	struct paths paths;

	name_files(&paths);
	if (fixture_is_due(b)) {
		write_tree(b, &paths);
		settle(b, dirs[0]);
	}
	/* Untimed, since a share's cache may have expired since the last sample. */
	scan(b, AT_FDCWD, dirs[0], &(struct totals){0});
	while (bench_batch(b, 1)) {
		struct totals totals = {0};

		bench_start(b);
		scan(b, AT_FDCWD, dirs[0], &totals);
		bench_stop(b);
		BENCH_VERIFY(b, totals.files == FILES && totals.bytes == TREE_BYTES);
	}
}

/* "folders" is a released key: under another, stored results would not compare. */
#define TREE(more) .disk_bytes = 2 * MIB, .params = "folders=5 files=30 bytes=248000" more

BENCH(write, .name = "fs/tree-write", .title = "Writing a source tree", .run = time_writing,
      TREE(""), .summary = "Writes a source-like tree of 30 files in 5 directories");
BENCH(scan, .name = "fs/tree-scan", .title = "Reading a source tree", .run = time_scanning,
      TREE(" cache=warm"), .keep_files = true,
      .summary = "Lists that tree, and stats and reads each of its files");
