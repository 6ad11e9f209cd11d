/*
 * What follows the program on wsl.exe's command lines. It cuts its own options from the raw line
 * and keeps any quotes, so these are never quoted; only what follows --import and --exec is.
 */
#pragma once

#include <stdbool.h>

#include "lib/base/list.h"

NEVER_NULL char *wsl_import_line(const char *name, const char *dir, const char *image,
				 unsigned version);
/* Runs `command` as root in /, with no shell. */
NEVER_NULL char *wsl_exec_line(const char *name, const struct string_list *command);

/* guestbench-, twelve hexadecimal digits from `random`, and a suffix that says what it is for. */
NEVER_NULL char *wsl_own_name(unsigned long long random, const char *suffix);
bool wsl_is_own_name(const char *name);

/* C:\a\b as /mnt/c/a/b; NULL unless the path starts with a drive's root. */
char *wsl_guest_path(const char *windows_path);
/* True for \\wsl.localhost and \\wsl$ in any spelling, and for NT names that lead there. */
bool wsl_serves_path(const char *windows_path);
