/* Statistics on plain arrays. docs/statistics.md gives the method and its reasons. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The chance that a whole report holds any false "better" or "worse". */
#define REPORT_ERROR_RATE 0.05
#define LEAST_BOOTS 4U

/* `variants` counts the base too. */
bool boots_can_give_verdict(size_t base_boots, size_t other_boots, size_t variants);
/* The fewest boots of each variant that can give a verdict. */
size_t boots_needed(size_t variants);
/* In how many ways the boots can be dealt to two sides of these sizes. */
double boots_relabellings(size_t base_boots, size_t other_boots);

/* Four times in five, a normal variable lies below its mean plus this many deviations. */
#define POWER_DEVIATIONS 0.8416

/* The chance of a t this far from 0, either way. */
double student_p(double t, unsigned freedom);
/* The t whose chance is `p`. */
double student_critical(double p, unsigned freedom);
/* The true difference, in standard errors, whose t passes `critical` four times in five. */
double student_detectable(double critical, double freedom);

struct shift {
	double estimate;
	/* An interval of at least 95%; NAN if there are too few values for one. */
	double low;
	double high;
};

/* Sorts both arrays. Each holds at least one value. */
struct shift shift_between(double *base, size_t base_count, double *other, size_t other_count);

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

/*
 * Follows permutation_test(). If one side is the noisier, raises each p and detectable difference
 * to what Welch's test gives with Holm's correction. Returns how many times as widely the other
 * side typically scatters as the base, or 1 if the boots show no difference.
 */
double noise_allow_for(struct tested_metric *metrics, size_t count, size_t base_boots,
		       size_t other_boots, double level);
