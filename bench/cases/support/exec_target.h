/* The smallest static program: it exits at once. It is built in, so it is the same everywhere. */
#pragma once

#include "bench.h"

#define EXEC_TARGET_STATUS 42
/* The field of a case that calls exec_target, which may need a scratch folder. */
#define USES_EXEC_TARGET .disk_bytes = 4 * KIB

/* Writes the program, runs it once, and returns its path. Skips if nothing may be executed. */
char *exec_target(struct bench *b);
