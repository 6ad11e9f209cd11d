/* One result as text that fits 100 columns. */
#pragma once

#include <stdio.h>

#include "host/compare/side.h"

/* The metrics by group, directories side by side, then traces, what was not measured, and warnings.
 */
void report_result(const struct result *result, FILE *out);
/* The same for a finished side: the median and the spread of its boots. */
void report_side(const struct compared_side *side, FILE *out);
