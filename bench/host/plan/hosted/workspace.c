#include "host/plan/hosted/workspace.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/os/log.h"
#include "lib/os/system.h"

#define TMPFS_MAGIC 0x01021994
#define LOCK_NAME "lock"
/* Made once the lock is held: until then a directory is too new to judge. */
#define CLAIM_NAME "claimed"

static bool is_usable(const char *dir)
{
	struct statvfs mount;

	return dir && access(dir, W_OK | X_OK) == 0 && statvfs(dir, &mount) == 0 &&
	       !(mount.f_flag & ST_NOEXEC);
}

static bool is_in_memory(const char *dir)
{
	struct statfs mount;

	return statfs(dir, &mount) == 0 && mount.f_type == TMPFS_MAGIC;
}

static char *choose_parent(struct error *error)
{
	const char *const candidates[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};

	for (size_t i = 0; i < COUNT_OF(candidates); i++)
		if (is_usable(candidates[i]) && !is_in_memory(candidates[i]))
			return os_absolute_path(candidates[i]);
	for (size_t i = 0; i < COUNT_OF(candidates); i++) {
		if (is_usable(candidates[i])) {
			log_warning("%s is in memory, so the file cases will measure no disk; set "
				    "TMPDIR to a directory on one",
				    candidates[i]);
			return os_absolute_path(candidates[i]);
		}
	}
	error_format(error, "neither /var/tmp nor /tmp is writable and allows programs; set TMPDIR "
			    "to a directory on a disk that is");
	return NULL;
}

static bool is_ours(const char *dir)
{
	AUTO_FREE char *claim = path_join(dir, CLAIM_NAME);
	struct stat status;

	return lstat(dir, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
	       os_path_kind(claim) == PATH_DIR;
}

static struct os_lock *lock_dir(const char *dir, struct error *error)
{
	AUTO_FREE char *path = path_join(dir, LOCK_NAME);
	bool busy;

	return os_try_lock(path, &busy, error);
}

static void sweep_abandoned(const char *parent, const char *prefix, workspace_sweeper *sweep,
			    void *context)
{
	AUTO_LIST names = {0};

	os_list_dir(parent, &names, NULL);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *dir = path_join(parent, names.items[i]);
		struct os_lock *lock = text_after(names.items[i], prefix) && is_ours(dir)
					       ? lock_dir(dir, NULL)
					       : NULL;

		if (!lock)
			continue;
		if (sweep)
			sweep(context, names.items[i]);
		workspace_remove(&(struct workspace){xstrdup(dir), lock}, NULL);
	}
}

static bool make_in(struct workspace *workspace, const char *parent, const char *kind,
		    workspace_sweeper *sweep, void *context, struct error *error)
{
	AUTO_FREE char *prefix = xformat("guestbench-%s-", kind);
	AUTO_FREE char *path = xformat("%s/%s%016" PRIx64, parent, prefix, os_random());
	AUTO_FREE char *claim = path_join(path, CLAIM_NAME);

	sweep_abandoned(parent, prefix, sweep, context);
	if (mkdir(path, S_IRWXU) != 0)
		return error_set(error, "%s: %s", path, strerror(errno));
	workspace->path = xstrdup(path);
	workspace->lock = lock_dir(path, NULL);
	/* Where locks do not work it stays unclaimed, and so is never swept. */
	return !workspace->lock || os_make_dirs(claim, error);
}

bool workspace_make(struct workspace *workspace, const char *kind, workspace_sweeper *sweep,
		    void *context, struct error *error)
{
	AUTO_FREE char *parent = choose_parent(error);

	return parent && make_in(workspace, parent, kind, sweep, context, error);
}

bool workspace_make_in(struct workspace *workspace, const char *parent, const char *kind,
		       struct error *error)
{
	return make_in(workspace, parent, kind, NULL, NULL, error);
}

bool workspace_remove(struct workspace *workspace, struct error *error)
{
	bool removed = !workspace->path || os_remove(workspace->path, NULL);

	os_unlock(workspace->lock);
	/* NFS and Windows drives keep a directory while its lock is open. */
	removed = removed || os_remove(workspace->path, error);
	free(workspace->path);
	*workspace = (struct workspace){0};
	return removed;
}
