/* The step-down max-T permutation test of two sides, which relabels whole boots. */
#pragma once

#include <stddef.h>

struct tested_metric {
	/* The base's boots, then the other side's. NAN where a boot lacks the metric. */
	const double *values;
	/* The scatter within any further sides: a sum of squares, and its degrees of freedom. */
	double outside_squares;
	double outside_freedom;

	/* Adjusted for all the metrics that were tested together. */
	double p;
	/* The other side's mean less the base's. */
	double difference;
	double standard_error;
	/* The true difference that a test at the given level would find four times in five. */
	double detectable;
};

void permutation_test(struct tested_metric *metrics, size_t count, size_t base_boots,
		      size_t other_boots, double level);
