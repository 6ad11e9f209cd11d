/* Where a run under WSL puts its result, and which Windows directory it measures. */
#pragma once

#include "guest/system/mounts.h"

#define RESULTS_DIR_NAME "guestbench-results"

struct destination {
	/* Each is NULL if no Windows drive offers one. */
	char *results;
	char *measured;
};

/* `is_writable` says whether a directory exists and takes a new file. */
struct destination destination_choose(const struct mounts *mounts, const char *launch_dir,
				      bool (*is_writable)(const char *dir));
/* Tries it, in a child with a deadline: modes on a Windows drive say nothing of its rights. */
bool dir_is_writable(const char *dir);
/* How a Windows user reaches a file of this distribution, on a drive or not. */
NEVER_NULL char *path_for_windows_user(const char *path);
