/* What only Windows can say about a path. */
#pragma once

#include "lib/os/win32/wide.h"

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

/* A handle to a file or directory that serves for questions only. Follows links. */
HANDLE win32_open_to_ask(const char *path);
/* Follows no link: a link to nothing is there too. */
bool win32_name_is_taken(const char *path);
/* Fails if the name is taken. */
bool win32_make_new_dir(const char *path, struct error *error);
/* Absolute, through links and mapped drives as far as the path exists. */
NEVER_NULL char *win32_real_path(const char *path);
/* What the drive letter of an absolute path stands for, as an NT name; "" if it has none. */
NEVER_NULL char *win32_drive_target(const char *path);
bool win32_is_on_fixed_drive(const char *real_path);
NEVER_NULL char *win32_system_dir(void);
