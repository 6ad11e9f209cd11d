#include "host/stats/stats.h"

#include <math.h>

#include "lib/base/alloc.h"

/* A low bar: a needless second test costs a little power, a missed one false verdicts. */
#define TELLING_DEVIATIONS 2
/* Keeps one metric with next to no variance on a variant from deciding for all. */
#define LARGEST_LOG_RATIO 4

struct sample {
	double count;
	double variance;
};

struct trial {
	struct tested_metric *metric;
	struct sample base;
	struct sample other;
	double error;
	unsigned freedom;
	double p;
};

static struct sample sample_of(const double *values, size_t boots)
{
	struct moments all = moments_of(values, boots);

	return (struct sample){all.count, all.count > 1 ? all.squares / (all.count - 1) : 0};
}

/* Few boots give too low a logarithm. This, and its variance, are series for normal boots. */
static double log_variance(struct sample sample)
{
	double freedom = sample.count - 1;

	return log(sample.variance) + 1 / freedom + 1 / (3 * freedom * freedom);
}

static double variance_of_log_variance(struct sample sample)
{
	double x = 2 / (sample.count - 1);

	return x + x * x / 2 + x * x * x / 6;
}

/* Of the other variant's variance to the base's, over all metrics; 1 if chance explains it. */
static double typical_ratio(const struct trial *trials, size_t count)
{
	double sum = 0;
	double variance = 0;
	double terms = 0;

	for (const struct trial *trial = trials; trial < trials + count; trial++) {
		double ratio = log_variance(trial->other) - log_variance(trial->base);

		if (!isfinite(ratio))
			continue;
		sum += fmax(fmin(ratio, LARGEST_LOG_RATIO), -LARGEST_LOG_RATIO);
		variance += variance_of_log_variance(trial->base) +
			    variance_of_log_variance(trial->other);
		terms++;
	}
	return fabs(sum) > TELLING_DEVIATIONS * sqrt(variance) ? exp(sum / terms) : 1;
}

/* Satterthwaite's. */
static double freedom_at(const struct trial *trial, double base_variance, double other_variance)
{
	double a = base_variance / trial->base.count;
	double b = other_variance / trial->other.count;

	return (a + b) * (a + b) /
	       (a * a / (trial->base.count - 1) + b * b / (trial->other.count - 1));
}

/*
 * A false verdict comes when the noisy variant's boots happen to lie close, and just then the
 * metric's own variances claim too much freedom. The typical ratio caps it.
 */
static void run_welch(struct trial *trial, double ratio)
{
	double difference = trial->metric->difference;

	trial->error = sqrt(trial->base.variance / trial->base.count +
			    trial->other.variance / trial->other.count);
	trial->freedom =
		(unsigned)fmin(freedom_at(trial, 1, ratio),
			       freedom_at(trial, trial->base.variance, trial->other.variance));
	trial->p = difference == 0 ? 1 : student_p(difference / trial->error, trial->freedom);
}

static int lower_p_first(const void *left, const void *right)
{
	double a = ((const struct trial *)left)->p;
	double b = ((const struct trial *)right)->p;

	return (a > b) - (a < b);
}

static void correct_by_holm(struct trial *trials, size_t count, double level)
{
	double p = 0;

	qsort(trials, count, sizeof(*trials), lower_p_first);
	for (size_t i = 0; i < count; i++) {
		const struct trial *trial = &trials[i];
		double critical = student_critical(level / (double)count, trial->freedom);
		double detectable = trial->error * student_detectable(critical, trial->freedom);

		p = fmin(fmax(p, trial->p * (double)(count - i)), 1);
		trial->metric->p = fmax(trial->metric->p, p);
		trial->metric->detectable = fmax(trial->metric->detectable, detectable);
	}
}

double noise_allow_for(struct tested_metric *metrics, size_t count, size_t base_boots,
		       size_t other_boots, double level)
{
	AUTO_FREE struct trial *trials = xcalloc(count + 1, sizeof(*trials));
	size_t tried = 0;

	for (struct tested_metric *metric = metrics; metric < metrics + count; metric++) {
		struct trial trial = {.metric = metric,
				      .base = sample_of(metric->values, base_boots),
				      .other = sample_of(metric->values + base_boots, other_boots)};

		if (trial.base.count >= LEAST_BOOTS && trial.other.count >= LEAST_BOOTS)
			trials[tried++] = trial;
	}

	double ratio = typical_ratio(trials, tried);

	if (ratio == 1)
		return 1;
	for (size_t i = 0; i < tried; i++)
		run_welch(&trials[i], ratio);
	correct_by_holm(trials, tried, level);
	return sqrt(ratio);
}
