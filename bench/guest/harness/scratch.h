/*
 * A run's own directory inside one of the user's. A keeper process makes it, holds its lock, and
 * removes it, even if the run is killed. After a power cut, the next run there removes it.
 * A *.json file at its top is a result: it is moved up to the user's directory, never removed.
 */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"

struct scratch {
	char *path; /* absolute and resolved; NULL if there is none */
	pid_t keeper;
};

/* `make_parent`: also makes the user's directory. `recovered` counts earlier runs' results found.
 */
bool scratch_open(struct scratch *scratch, const char *parent, bool make_parent,
		  double deadline_seconds, unsigned *recovered, struct error *error);
/* False if it could not be removed in time. */
bool scratch_close(struct scratch *scratch, double deadline_seconds);
