#include "cases/support/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

/* From the kernel's headers, which the build does not use. */
#define EXT4_MAGIC 0xEF53
#define GET_FLAGS _IOR('f', 1, long)
#define SET_FLAGS _IOW('f', 2, long)
#define SPREADS_SUBDIRS 0x20000

int create_file(struct bench *b, const char *path)
{
	return (int)BENCH_CALL(b, open(path, O_RDWR | O_CREAT | O_EXCL, 0600));
}

void write_fully(struct bench *b, int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		long written = BENCH_CALL(b, write(fd, (const char *)bytes + done, length - done));

		BENCH_VERIFY(b, written > 0);
		done += (size_t)written;
	}
}

void make_file(struct bench *b, const char *path, size_t bytes)
{
	static char text[64 * KIB];
	static size_t filled;
	int fd = create_file(b, path);

	BENCH_VERIFY(b, bytes <= sizeof(text));
	for (; filled < bytes; filled++)
		text[filled] = filled % 64 == 63 ? '\n' : (char)('a' + filled % 23);
	write_fully(b, fd, text, bytes);
	BENCH_CALL(b, close(fd));
}

void make_files(struct bench *b, unsigned count, size_t bytes)
{
	for (unsigned i = 0; i < count; i++)
		make_file(b, file_name(i).text, bytes);
}

void remove_files(struct bench *b, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		BENCH_CALL(b, unlink(file_name(i).text));
}

uint64_t file_size(struct bench *b, const char *path)
{
	struct stat status;

	BENCH_CALL(b, stat(path, &status));
	return (uint64_t)status.st_size;
}

bool file_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

/* The marker may come first: a sample that does not finish the fixture ends the case. */
bool fixture_is_due(struct bench *b)
{
	if (file_exists("made"))
		return false;
	make_file(b, "made", 0);
	return true;
}

void settle(struct bench *b, const char *path)
{
	int fd = (int)BENCH_CALL(b, open(path, O_RDONLY));

	/* Shares refuse this in several ways; only lost data matters. */
	if (fsync(fd) != 0 && (errno == EIO || errno == ENOSPC || errno == EDQUOT))
		bench_call_failed(b, "fsync");
	close(fd);
}

void list_dir(struct bench *b, int dir,
	      void (*visit)(struct bench *b, int dir, const char *name, void *context),
	      void *context)
{
	_Alignas(struct dirent) char records[32 * KIB];
	long length;

	while ((length = syscall(SYS_getdents64, dir, records, sizeof(records))) > 0) {
		for (long offset = 0; offset < length;) {
			const struct dirent *entry = (const struct dirent *)(records + offset);

			if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
				visit(b, dir, entry->d_name, context);
			offset += entry->d_reclen;
		}
	}
	bench_checked(b, length, "getdents64");
}

/* False if the kernel does not say. A journal's entry is named for its device and its inode. */
static bool lacks_journal(dev_t device)
{
	FILE *partitions = fopen("/proc/partitions", "r");
	bool lacks = false;

	for (char line[128]; partitions && fgets(line, sizeof(line), partitions);) {
		char name[64];
		char journal[PATH_MAX];
		unsigned numbers[2];

		if (sscanf(line, "%u %u %*s %63s", &numbers[0], &numbers[1], name) != 3 ||
		    makedev(numbers[0], numbers[1]) != device)
			continue;
		snprintf(journal, sizeof(journal), "/proc/fs/jbd2/%s-8", name);
		lacks = file_exists("/proc/fs/jbd2") && !file_exists(journal);
	}
	if (partitions)
		fclose(partitions);
	return lacks;
}

/* As `chattr +T` does. */
static bool spread_subdirs(struct bench *b)
{
	int dir = (int)BENCH_CALL(b, open(".", O_RDONLY | O_DIRECTORY));
	int flags = 0;
	bool spreads = ioctl(dir, (int)GET_FLAGS, &flags) == 0 &&
		       ioctl(dir, (int)SET_FLAGS, &(int){flags | SPREADS_SUBDIRS}) == 0;

	close(dir);
	return spreads;
}

void leave_freed_inodes_behind(struct bench *b)
{
	struct statfs file_system;
	struct stat dir;
	struct timespec now;
	char name[32];

	if (statfs(".", &file_system) != 0 || file_system.f_type != EXT4_MAGIC ||
	    stat(".", &dir) != 0 || !lacks_journal(dir.st_dev) || !spread_subdirs(b))
		return;
	/* The hash of its name decides where a subdir goes. */
	BENCH_CALL(b, clock_gettime(CLOCK_MONOTONIC, &now));
	snprintf(name, sizeof(name), "%ld", now.tv_nsec);
	BENCH_CALL(b, mkdir(name, 0700));
	BENCH_CALL(b, chdir(name));
	/* The first file there has the kernel read that part's tables. */
	make_files(b, 1, 1);
	remove_files(b, 1);
}
