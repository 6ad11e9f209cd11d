#include "guest/workload/project.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "bench.h"
#include "guest/system/procfs.h"
#include "lib/base/text.h"
#include "lib/os/file.h"

#define BLOCK_BYTES 4096U
/* For what the command writes, and for the user's other programs. */
#define SPARE_BYTES (8 * MIB)

/* Without `copy`, a walk only adds up the size. */
struct walk {
	const char *project;
	const char *copy;
	struct project_size size;
	struct error *error;
};

static bool failed(const struct walk *walk, const char *path)
{
	return error_set(walk->error, "%s: %s", path, strerror(errno));
}

/* What guestbench itself writes into the directory that it is started in. */
static bool is_ours(const char *name)
{
	return text_equal(name, "guestbench-results") ||
	       text_matches(".guestbench-????????????????", name);
}

static bool copy_content(const struct walk *walk, int source, int target, const char *from,
			 const char *to)
{
	static char block[1 << 18];

	for (ssize_t length; (length = read(source, block, sizeof(block)));) {
		if (length < 0)
			return failed(walk, from);
		for (ssize_t done = 0, written; done < length; done += written)
			if ((written = write(target, block + done, (size_t)(length - done))) < 0)
				return failed(walk, to);
	}
	return true;
}

static bool copy_file(const struct walk *walk, const char *from, const char *to)
{
	int source = open(from, O_RDONLY | O_NOFOLLOW);

	if (source < 0)
		return failed(walk, from);

	int target = open(to, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
	bool copied = target < 0 ? failed(walk, to) : copy_content(walk, source, target, from, to);

	close(source);
	return target >= 0 && close(target) != 0 ? failed(walk, to) : copied;
}

/* An absolute link into the original leads into the copy instead. */
static bool copy_link(const struct walk *walk, const char *from, const char *to)
{
	char target[PATH_MAX] = "";

	if (readlink(from, target, sizeof(target) - 1) < 0)
		return failed(walk, from);

	AUTO_FREE char *resolved = os_absolute_path(target[0] == '/' ? target : "/");
	const char *inside = path_within(target, walk->project);

	if (!inside)
		inside = path_within(resolved, walk->project);

	AUTO_FREE char *moved = inside ? xformat("%s%s", walk->copy, inside) : xstrdup(target);

	return symlink(moved, to) == 0 || failed(walk, to);
}

static bool visit(struct walk *walk, const char *inner);

static bool visit_entries(struct walk *walk, const char *from, const char *inner)
{
	AUTO_LIST names = {0};
	bool done = os_list_dir(from, &names, walk->error);

	for (size_t i = 0; done && i < names.count; i++) {
		AUTO_FREE char *deeper = xformat("%s/%s", inner, names.items[i]);

		done = is_ours(names.items[i]) || visit(walk, deeper);
	}
	return done;
}

/* A worktree's or submodule's .git is a file that names the repository, which git would change. */
static bool leads_outside(const char *from, const char *inner)
{
	AUTO_FREE char *text =
		text_ends_with(inner, "/.git") ? os_read_text(from, PATH_MAX, NULL) : NULL;

	return text && (text_equal(inner, "/.git") || text_after(text, "gitdir: /"));
}

/* `inner` is empty, or starts with a slash. Sockets, pipes and devices are left out. */
static bool visit(struct walk *walk, const char *inner)
{
	AUTO_FREE char *from = xformat("%s%s", walk->project, inner);
	AUTO_FREE char *to = walk->copy ? xformat("%s%s", walk->copy, inner) : NULL;
	struct stat status;

	if (lstat(from, &status) != 0)
		return failed(walk, from);
	walk->size.files++;
	walk->size.bytes +=
		((uint64_t)status.st_size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
	if (S_ISLNK(status.st_mode))
		return !to || copy_link(walk, from, to);
	if (S_ISDIR(status.st_mode)) {
		if (to && *inner && mkdir(to, S_IRWXU) != 0)
			return failed(walk, to);
		if (!visit_entries(walk, from, inner))
			return false;
	} else if (!S_ISREG(status.st_mode)) {
		return true;
	} else if (leads_outside(from, inner)) {
		return error_set(walk->error,
				 "%s names a repository elsewhere, which git would change from a "
				 "copy; use a clone, or --in-place",
				 from);
	} else if (!to) {
		return access(from, R_OK) == 0 || failed(walk, from);
	} else if (!copy_file(walk, from, to)) {
		return false;
	}
	/* Windows drives may refuse either. */
	if (to) {
		utimensat(AT_FDCWD, to, (struct timespec[]){status.st_atim, status.st_mtim}, 0);
		chmod(to, status.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
	}
	return true;
}

bool project_measure(const char *project, struct project_size *size, struct error *error)
{
	struct walk walk = {.project = project, .error = error};
	bool measured = visit(&walk, "");

	*size = walk.size;
	return measured;
}

bool project_fits(const struct project_size *size, const char *dir, bool in_memory,
		  struct error *error)
{
	uint64_t needed = size->bytes + SPARE_BYTES;
	/* The command needs memory too. */
	uint64_t room = in_memory ? procfs_available_memory() / 2 : UINT64_MAX;
	struct statvfs space = {0};

	/* ramfs and some shares report no size at all. */
	if (statvfs(dir, &space) == 0 && space.f_blocks && space.f_bavail * space.f_frsize < room)
		room = space.f_bavail * space.f_frsize;
	return needed <= room ||
	       error_set(error,
			 "the project needs %llu MiB of free space, and the directory has %llu MiB",
			 (unsigned long long)((needed + MIB - 1) / MIB),
			 (unsigned long long)(room / MIB));
}

bool project_copy(const char *project, const char *copy, struct error *error)
{
	if (!visit(&(struct walk){.project = project, .copy = copy, .error = error}, ""))
		return false;

	/* Else the first samples would compete with writing the copy back. */
	int dir = open(copy, O_RDONLY | O_DIRECTORY);

	if (dir >= 0) {
		syncfs(dir);
		close(dir);
	}
	return true;
}
