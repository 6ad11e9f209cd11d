/* The drawing of one change in the HTML report: its interval, and every boot as a dot. */
#pragma once

#include <stdio.h>

#include "host/compare/comparison.h"

/* The changes at the two ends of the axis, as logarithms of ratios. */
struct axis {
	double left;
	double right;
};

struct axis forest_axis(const struct pair *pair, size_t count);
/* Each prints one SVG element. */
void forest_print_scale(FILE *out, const struct axis *axis);
void forest_print_change(FILE *out, const struct axis *axis, const struct change *change);
