/* The smallest static program: it exits at once. It is built in, so it is the same everywhere. */
#pragma once

#include "bench.h"

#define EXEC_TARGET_STATUS 42
/* A case that calls exec_target asks for this much, since it may need a scratch directory. */
#define EXEC_TARGET_DISK_BYTES (4 * KIB)

/* Writes the program, runs it once, and returns its path. Skips if nothing may be executed. */
char *exec_target(struct bench *b);
