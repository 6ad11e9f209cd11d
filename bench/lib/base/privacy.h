/* Results and reports get attached to public bugs, so they name no user. */
#pragma once

#include "lib/base/alloc.h"

/* A copy in which the name after home/ or Users\ (but not Public) is USER, in any path. */
NEVER_NULL char *without_user_names(const char *text);
/* A short hash of a machine's name, or of GUESTBENCH_MACHINE_NAME if set. NULL without either. */
char *machine_id_of(const char *name);
