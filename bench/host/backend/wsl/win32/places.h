/* A shutdown takes away what WSL serves to Windows, so a run must need nothing there. */
#pragma once

#include "lib/base/error.h"

/* Refuses a launch from a WSL shell, and a program or a working directory inside WSL. */
bool places_check_launch(struct error *error);
/* `role` starts the error's sentence, as in "--out". */
bool places_check_outside_wsl(const char *role, const char *path, struct error *error);
/* How the guest names a path on a fixed drive; NULL for any other. */
char *places_guest_path(const char *role, const char *path, struct error *error);
/* A local directory with an ASCII name, the same for each run of one user. It is not made. Or NULL.
 */
char *places_staging_dir(const char *profile, struct error *error);
