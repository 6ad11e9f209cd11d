/* One result as text that fits 100 columns. */
#pragma once

#include <stdio.h>

#include "host/compare/variant.h"

/* The metrics by group, directories side by side, then traces, what was not measured, and warnings.
 */
void report_result(const struct result *result, FILE *out);
/* The same for a finished variant: the median and the spread of its boots. */
void report_variant(const struct compared_variant *variant, FILE *out);
