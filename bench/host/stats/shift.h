/* The Hodges-Lehmann estimate of how far one set of values lies above another. */
#pragma once

#include <stddef.h>

struct shift {
	double estimate;
	/* An interval of at least 95%; NAN if there are too few values for one. */
	double low;
	double high;
};

/* Sorts both arrays. Each holds at least one value. */
struct shift shift_between(double *base, size_t base_count, double *other, size_t other_count);
