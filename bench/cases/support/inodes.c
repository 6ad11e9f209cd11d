#include "cases/support/inodes.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "cases/support/files.h"

/* From the kernel's headers, which the build does not use. */
#define EXT4_MAGIC 0xEF53
#define GET_FLAGS _IOR('f', 1, long)
#define SET_FLAGS _IOW('f', 2, long)
#define SPREADS_SUBDIRS 0x20000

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
