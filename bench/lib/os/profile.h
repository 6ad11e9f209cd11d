/* Where the Windows user's own files are. */
#pragma once

/*
 * The Windows profile directory, which holds .wslconfig, or NULL if it cannot be found. On Linux it
 * can be found only under WSL, and is given as a Linux path.
 */
char *os_profile_dir(void);
