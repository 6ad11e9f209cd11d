/* Sets each side against the first, metric by metric. docs/statistics.md gives the method. */
#pragma once

#include "host/compare/side.h"

#define DEFAULT_MARGIN_PERCENT 2.0
#define SIDE_LIMIT 100U

enum verdict {
	VERDICT_WORSE,
	VERDICT_BETTER,
	VERDICT_EQUIVALENT,
	VERDICT_INCONCLUSIVE,
	VERDICT_TOO_FEW_BOOTS,
	VERDICT_NOT_COMPARED,
	VERDICT_COUNT,
};

/* One metric on two sides. Figures that cannot be had are NAN; all but p are percentages. */
struct change {
	const char *name;
	/* Either may be NULL if the metric is not compared; `reason` then says why. */
	const struct series *base;
	const struct series *other;
	char *reason;
	enum verdict verdict;
	bool rose;
	double percent; /* infinite for a rise from zero */
	double low;
	double high;
	double p;
	double margin;
	double detectable;
};

/* One side against the base. */
struct pair {
	const struct compared_side *base;
	const struct compared_side *other;
	bool interleaved;
	/* What the margin was widened by; NAN if it should have been, but there is no control. */
	double drift;
	/* How many times as widely the other side scatters; 1 if no difference shows. */
	double noise_ratio;
	struct change *changes; /* one for each of the comparison's names */
	size_t verdicts[VERDICT_COUNT];
	double median_detectable;
};

struct comparison {
	const struct compared_side *sides;
	size_t side_count;
	struct pair *pairs;
	size_t pair_count;
	double margin;
	struct string_list names;	/* of every metric, in the order of reports */
	struct string_list differences; /* the keys of the facts that differ */
	struct string_list warnings;
	bool emulated;
};

/* Takes two finished sides or more, which must outlive the comparison. */
NEVER_NULL struct comparison *comparison_new(const struct compared_side *sides, size_t count,
					     double margin);
void comparison_free(struct comparison *comparison);

size_t comparison_count(const struct comparison *comparison, enum verdict verdict);
/* How many more boots of a side it would take to give verdicts. */
size_t comparison_boots_lacking(const struct comparison *comparison,
				const struct compared_side *side);
/* In measured wall time; NAN unless both sides traced the same work in this directory. */
double pair_traced_difference(const struct pair *pair, const char *workload, const char *dir);
bool change_is_of_control(const struct change *change);
/* As JSON and CSV spell it. */
const char *verdict_name(enum verdict verdict);
