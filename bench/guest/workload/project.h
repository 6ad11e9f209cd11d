/* Copying a user's project into a measured directory. The original is only read. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"

struct project_size {
	uint64_t files;
	uint64_t bytes;
};

/* `project` is absolute and resolved. False if it cannot be read whole, or must not be copied. */
bool project_measure(const char *project, struct project_size *size, struct error *error);
/* False unless the file system of `dir` has room for the copy. */
bool project_fits(const struct project_size *size, const char *dir, bool in_memory,
		  struct error *error);
/* Into an empty directory, with modes and times, and flushed to the disk. */
bool project_copy(const char *project, const char *copy, struct error *error);
