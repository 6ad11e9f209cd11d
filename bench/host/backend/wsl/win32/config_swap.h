/*
 * Puts guestbench's .wslconfig in place of the user's, and back. The user's file is renamed and
 * never rewritten, so its bytes, dates and rights survive, and a link stays a link.
 */
#pragma once

#include "host/backend/wsl/win32/journal.h"

/* guestbench's own files beside .wslconfig all go on from this. */
#define OWN_FILE_SUFFIX ".guestbench-"

/* `path` is that of .wslconfig. After a failure, call config_put_back too. */
bool config_swap_in(const char *path, const char *text, struct journal *journal,
		    struct error *error);
bool config_is_swapped(const char *path, const struct journal *journal);
/* Right at whatever point config_swap_in, or an earlier call of this, was cut off. */
bool config_put_back(const char *path, struct journal *journal, struct error *error);
