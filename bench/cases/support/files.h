/* Files in the scratch directory. Each call ends the sample if it fails. */
#pragma once

#include "bench.h"

/* Few enough for a directory in which each call takes milliseconds. */
#define FILE_BATCH 16
#define FILE_BATCH_DISK_BYTES MIB

/* The name of the index-th of up to 100 files. It costs next to nothing, so it may be timed. */
struct file_name {
	char text[12];
};

static inline struct file_name file_name(unsigned index)
{
	struct file_name name = {"file-00.c"};

	name.text[5] = (char)('0' + index / 10);
	name.text[6] = (char)('0' + index % 10);
	return name;
}

/* Opens a file that must not exist yet. */
int create_file(struct bench *b, const char *path);
/* All of it: a short write is tried again, and so shows its cause. */
void write_fully(struct bench *b, int fd, const void *bytes, size_t length);
/* A new file of up to 64 KiB. */
void make_file(struct bench *b, const char *path, size_t bytes);
void make_files(struct bench *b, unsigned count, size_t bytes);
void remove_files(struct bench *b, unsigned count);
uint64_t file_size(struct bench *b, const char *path);
bool file_exists(const char *path);

/* For keep_files: true at the first call for a scratch directory, when the fixture must be made. */
bool fixture_is_due(struct bench *b);
/* Flushes a file or a directory where that is possible, so that no later sample pays for it. */
void settle(struct bench *b, const char *path);

/* Calls `visit` for each name but . and .., read with getdents64 into 32 KiB, as glibc does. */
void list_dir(struct bench *b, int dir,
	      void (*visit)(struct bench *b, int dir, const char *name, void *context),
	      void *context);

/*
 * ext4 without a journal reuses no inode freed in the last minutes, and steps over each such one
 * at every creation. There, this enters a subdir in another part of the disk. Elsewhere it does
 * nothing, since touching new parts would make a virtual disk grow for no gain.
 */
void leave_freed_inodes_behind(struct bench *b);
