/* One result as text that fits 100 columns. */
#pragma once

#include <stdio.h>

#include "result/result.h"

/* The metrics by group, folders side by side, then traces, what was not measured, and warnings. */
void report_result(const struct result *result, FILE *out);
/* The same for a result that sums up several boots: each of its samples is one boot's median. */
void report_boots(const struct result *summary, size_t boots, FILE *out);
