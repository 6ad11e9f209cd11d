/* Between the program's UTF-8 and the UTF-16 of the Windows API. The caller frees each result. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "lib/base/error.h"

/* The longest path or command line that Windows has, in UTF-16 units with the NUL. */
#define WIDE_LIMIT 32768U

NEVER_NULL wchar_t *wide_text(const char *text);
NEVER_NULL char *narrow_text(const wchar_t *text);
/* Also lifts the limit of 260 characters. */
NEVER_NULL wchar_t *wide_path(const char *path);
/* Sets "SUBJECT: Windows' words for GetLastError()". */
void win32_explain(const char *subject, struct error *error);

#define win32_failed(subject, error) (win32_explain(subject, error), false)

void close_handle_variable(HANDLE *handle);
#define AUTO_HANDLE __attribute__((cleanup(close_handle_variable))) HANDLE
