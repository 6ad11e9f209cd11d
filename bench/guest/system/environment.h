/* The facts about kernel and machine that a result carries. docs/result-format.md lists them. */
#pragma once

#include "lib/result/result.h"

/* Call it before pinning and before measuring. It only reads. */
void environment_record(struct result *result);
/* Adds /proc/config.gz. Call it after measuring: it is large, and each sample forks us. */
void environment_record_config(struct result *result);
