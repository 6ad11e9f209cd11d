#include "lib/os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/os/system.h"

#ifndef RENAME_NOREPLACE
#define RENAME_NOREPLACE 1
#endif
#define RENAME_TRIES 10

struct os_lock {
	int fd;
};

static bool failed(const char *path, struct error *error)
{
	return error_set(error, "%s: %s", path, strerror(errno));
}

enum path_kind os_path_kind(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return PATH_MISSING;
	if (S_ISDIR(status.st_mode))
		return PATH_DIR;
	return S_ISREG(status.st_mode) ? PATH_FILE : PATH_OTHER;
}

FILE *os_open(const char *path, const char *mode, struct error *error)
{
	AUTO_FREE char *private_mode = xformat("%se", mode);
	FILE *file = fopen(path, private_mode);

	if (!file)
		failed(path, error);
	return file;
}

bool os_close_durably(FILE *file, const char *path, struct error *error)
{
	bool written = !ferror(file) && fflush(file) == 0 &&
		       (fsync(fileno(file)) == 0 || errno == EINVAL || errno == ENOSYS);

	if (!written)
		failed(path, error);
	return fclose(file) == 0 ? written : written && failed(path, error);
}

static bool rename_once(const char *from, const char *to, enum if_present rule)
{
	struct stat status;

	if (rule == KEEP_EXISTING) {
		if (syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
			return true;
		/* 9p and WSL1 lack the flag, and FAT lacks links: looking first is all that is
		 * left. */
		if (errno == EEXIST || lstat(to, &status) == 0) {
			errno = EEXIST;
			return false;
		}
	}
	return rename(from, to) == 0;
}

bool os_rename(const char *from, const char *to, enum if_present rule, struct error *error)
{
	/* On a Windows drive, a virus scanner may hold a new file for a moment. */
	for (int tries = 1; !rename_once(from, to, rule); tries++) {
		if (errno != EACCES || tries == RENAME_TRIES)
			return failed(to, error);
		os_sleep(0.05);
	}

	AUTO_FREE char *parent = path_parent(to);
	int dir = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* Best effort: shares may refuse to flush a directory. */
	if (dir >= 0) {
		fsync(dir);
		close(dir);
	}
	return true;
}

bool os_make_dirs(const char *path, struct error *error)
{
	AUTO_FREE char *copy = xformat("%s/", path);

	if (!*path)
		return error_set(error, "a directory's name is empty");
	for (char *end = copy; (end = strchr(end + 1, '/')); *end = '/') {
		*end = '\0';
		if (os_path_kind(copy) == PATH_DIR || mkdir(copy, 0777) == 0)
			continue;
		if (errno != EEXIST)
			return failed(copy, error);
		if (os_path_kind(copy) != PATH_DIR)
			return error_set(error, "%s: is not a directory", copy);
	}
	return true;
}

bool os_remove(const char *path, struct error *error)
{
	AUTO_LIST names = {0};
	struct stat status;

	if (lstat(path, &status) != 0)
		return errno == ENOENT || failed(path, error);
	if (!S_ISDIR(status.st_mode))
		return unlink(path) == 0 || errno == ENOENT || failed(path, error);
	/* Build tools leave read-only directories. */
	if ((status.st_mode & S_IRWXU) != S_IRWXU)
		chmod(path, S_IRWXU);

	bool emptied = os_list_dir(path, &names, error);

	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *inner = path_join(path, names.items[i]);

		emptied &= os_remove(inner, error);
	}
	return emptied && (rmdir(path) == 0 || errno == ENOENT || failed(path, error));
}

bool os_list_dir(const char *path, struct string_list *names, struct error *error)
{
	DIR *dir = opendir(path);

	if (!dir)
		return failed(path, error);
	for (const struct dirent *entry; errno = 0, (entry = readdir(dir));)
		if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
			list_add(names, entry->d_name);

	bool listed = errno == 0 || failed(path, error);

	closedir(dir);
	list_sort(names);
	return listed;
}

char *os_absolute_path(const char *path)
{
	char resolved[PATH_MAX];

	if (realpath(path, resolved))
		return xstrdup(resolved);
	if (path[0] == '/' || !getcwd(resolved, sizeof(resolved)))
		return xstrdup(path);
	return path_join(resolved, path);
}

char *os_program_path(void)
{
	char path[PATH_MAX];
	ssize_t length = readlink("/proc/self/exe", path, sizeof(path));

	return length > 0 ? xstrndup(path, (size_t)length) : NULL;
}

char *os_make_temporary_dir(struct error *error)
{
	const char *chosen = getenv("TMPDIR");
	AUTO_FREE char *parent = os_absolute_path(chosen && *chosen ? chosen : "/tmp");
	char *path = path_join(parent, "guestbench-XXXXXX");

	if (mkdtemp(path))
		return path;
	failed(parent, error);
	free(path);
	return NULL;
}

struct os_lock *os_try_lock(const char *path, bool *busy, struct error *error)
{
	int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);

	*busy = false;
	if (fd < 0) {
		failed(path, error);
		return NULL;
	}
	if (flock(fd, LOCK_EX | LOCK_NB) != 0) {
		*busy = errno == EWOULDBLOCK;
		failed(path, error);
		close(fd);
		return NULL;
	}

	struct os_lock *lock = xcalloc(1, sizeof(*lock));

	lock->fd = fd;
	return lock;
}

void os_unlock(struct os_lock *lock)
{
	if (lock)
		close(lock->fd);
	free(lock);
}
