#include "guest/harness/turn.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/log.h"
#include "lib/os/system.h"

/* /run is new at each start of a distribution. The file holds the last run's status and path. */
#define TURN_FILE "/run/guestbench.turn"

static int turn = -1;

bool turn_take(void)
{
	turn = open(TURN_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
	if (turn < 0)
		return false;

	bool waited = flock(turn, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;

	if (waited) {
		log_note("Another run is going on in this distribution. Waiting for it to end.");
		while (flock(turn, LOCK_EX) != 0 && errno == EINTR && !os_interruption())
			;
	}
	return waited;
}

void turn_begin_run(void)
{
	if (turn >= 0 && ftruncate(turn, 0) != 0)
		turn = -1;
}

void turn_record(const char *result_path, int status)
{
	AUTO_FREE char *absolute = os_absolute_path(result_path);

	if (turn >= 0)
		dprintf(turn, "%d %s", status, absolute);
}

char *turn_last_result(int *status)
{
	char outcome[PATH_MAX + 16] = "";
	char *path;

	if (pread(turn, outcome, sizeof(outcome) - 1, 0) <= 0)
		return NULL;
	*status = (int)strtol(outcome, &path, 10);
	return *path == ' ' ? xstrdup(path + 1) : NULL;
}
