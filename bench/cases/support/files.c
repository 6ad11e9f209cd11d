#include "cases/support/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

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
