/* A launcher's private folder on a real disk. One that a killed launcher left is swept away. */
#pragma once

#include "os/file.h"

struct scratch {
	char *path; /* its last part is fit to name a container */
	struct os_lock *lock;
};

/* Optional: undoes what else a dead launcher made under its folder's name. */
typedef void scratch_sweeper(void *context, const char *name);

bool scratch_make(struct scratch *scratch, const char *kind, scratch_sweeper *sweep, void *context,
		  struct error *error);
bool scratch_remove(struct scratch *scratch, struct error *error);
