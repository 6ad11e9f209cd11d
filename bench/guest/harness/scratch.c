#include "guest/harness/scratch.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guest/harness/isolation.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/system.h"
#include "lib/result/writer.h"

#define NAME_PATTERN ".guestbench-????????????????"
#define LOCK_NAME "lock"
/* Made once the lock is held: without it, the directory may belong to a run that is just starting.
 */
#define READY_NAME "ready"
#define STARTING_SECONDS 60
/* After a SIGKILL of the run, its last case may still be writing for a moment. */
#define REMOVAL_TRIES 5

struct keeper_report {
	_Atomic bool done;
	char path[PATH_MAX];
	unsigned recovered;
	struct error error;
};

/* Moves results up, and removes the rest. Returns how many results it moved, or -1. */
static int clear(const char *path)
{
	AUTO_FREE char *parent = path_parent(path);
	AUTO_LIST names = {0};
	int moved = 0;

	os_list_dir(path, &names, NULL);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *file = path_join(path, names.items[i]);

		if (!text_ends_with(file, ".json"))
			continue;

		AUTO_FREE char *placed = result_file_move(file, parent, NULL);

		if (!placed)
			return -1;
		moved++;
	}
	return os_remove(path, NULL) ? moved : -1;
}

static bool is_abandoned(const char *path, const struct stat *ours)
{
	AUTO_FREE char *lock_path = path_join(path, LOCK_NAME);
	AUTO_FREE char *ready_path = path_join(path, READY_NAME);
	struct stat theirs;
	bool busy;

	if (lstat(path, &theirs) != 0 || !S_ISDIR(theirs.st_mode) ||
	    theirs.st_uid != ours->st_uid || theirs.st_ino == ours->st_ino)
		return false;
	if (os_path_kind(ready_path) == PATH_MISSING &&
	    llabs(ours->st_mtime - theirs.st_mtime) < STARTING_SECONDS)
		return false;

	struct os_lock *lock = os_try_lock(lock_path, &busy, NULL);
	bool abandoned = lock != NULL;

	/* Windows cannot remove a directory that holds an open file. */
	os_unlock(lock);
	return abandoned;
}

static unsigned clear_abandoned(const char *parent, const char *own_path)
{
	AUTO_LIST names = {0};
	unsigned recovered = 0;
	struct stat ours;

	if (stat(own_path, &ours) != 0 || !os_list_dir(parent, &names, NULL))
		return 0;
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(parent, names.items[i]);

		if (text_matches(NAME_PATTERN, names.items[i]) && !text_equal(path, own_path) &&
		    is_abandoned(path, &ours))
			recovered += clear(path) > 0;
	}
	return recovered;
}

static struct os_lock *claim(const char *path)
{
	AUTO_FREE char *lock_path = path_join(path, LOCK_NAME);
	AUTO_FREE char *ready_path = path_join(path, READY_NAME);
	bool busy;
	/* Where locks do not work, no other run can take this one either. */
	struct os_lock *lock = os_try_lock(lock_path, &busy, NULL);

	mkdir(ready_path, 0700);
	return lock;
}

static bool make(const char *given_parent, bool make_parent, struct keeper_report *report)
{
	if (make_parent && !os_make_dirs(given_parent, &report->error))
		return false;

	AUTO_FREE char *parent = os_absolute_path(given_parent);
	AUTO_FREE char *name = xformat(".guestbench-%016llx", (unsigned long long)os_random());
	AUTO_FREE char *path = path_join(parent, name);

	if (mkdir(path, 0700) != 0)
		return error_set(&report->error, "%s: %s", given_parent, strerror(errno));
	snprintf(report->path, sizeof(report->path), "%s", path);
	return true;
}

_Noreturn static void keep(const char *given_parent, bool make_parent, struct keeper_report *report)
{
	struct os_lock *lock = NULL;
	bool made = make(given_parent, make_parent, report);
	sigset_t release;
	int received;

	if (made) {
		AUTO_FREE char *parent = path_parent(report->path);

		lock = claim(report->path);
		report->recovered = clear_abandoned(parent, report->path);
	}
	report->done = true;
	if (!made)
		_exit(EXIT_FAILURE);
	kill(getppid(), SIGCHLD);
	sigemptyset(&release);
	sigaddset(&release, SIGTERM);
	sigwait(&release, &received);
	os_unlock(lock);
	for (int tries = 0; tries < REMOVAL_TRIES; tries++) {
		if (clear(report->path) >= 0)
			_exit(EXIT_SUCCESS);
		os_sleep(0.1);
	}
	_exit(EXIT_FAILURE);
}

bool scratch_open(struct scratch *scratch, const char *parent, bool make_parent,
		  double deadline_seconds, unsigned *recovered, struct error *error)
{
	struct keeper_report *report = shared_memory(sizeof(*report));
	pid_t keeper = fork_detached(SIGTERM);

	*scratch = (struct scratch){0};
	if (keeper == 0)
		keep(parent, make_parent, report);
	if (keeper < 0) {
		error_format(error, "%s: fork: %s", parent, strerror(errno));
	} else if (!await_flag(keeper, &report->done, deadline_seconds)) {
		error_format(error, "%s: no answer within %g s", parent, deadline_seconds);
	} else if (!report->path[0]) {
		*error = report->error;
	} else {
		*scratch = (struct scratch){xstrdup(report->path), keeper};
		*recovered += report->recovered;
	}
	if (keeper > 0 && !scratch->path)
		end_group(keeper);
	shared_memory_free(report, sizeof(*report));
	return scratch->path != NULL;
}

bool scratch_close(struct scratch *scratch, double deadline_seconds)
{
	if (!scratch->path)
		return true;
	kill(scratch->keeper, SIGTERM);
	await_exit(scratch->keeper, deadline_seconds);
	free(scratch->path);
	scratch->path = NULL;
	return end_group(scratch->keeper) == 0;
}
