/* A launcher's private directory on a real disk. One that a killed launcher left is swept away. */
#pragma once

#include "lib/os/file.h"

struct workspace {
	char *path; /* its last part is fit to name a container */
	struct os_lock *lock;
};

/* Optional: undoes what else a dead launcher made under its directory's name. */
typedef void workspace_sweeper(void *context, const char *name);

bool workspace_make(struct workspace *workspace, const char *kind, workspace_sweeper *sweep,
		    void *context, struct error *error);
/* The same, in a directory of the user's. */
bool workspace_make_in(struct workspace *workspace, const char *parent, const char *kind,
		       struct error *error);
bool workspace_remove(struct workspace *workspace, struct error *error);
