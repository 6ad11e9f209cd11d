/* Sets each variant against the first, metric by metric. docs/statistics.md gives the method. */
#pragma once

#include "host/compare/variant.h"

#define DEFAULT_MARGIN_PERCENT 2.0
#define COMPARED_VARIANT_LIMIT 100U

enum verdict {
	VERDICT_WORSE,
	VERDICT_BETTER,
	VERDICT_EQUIVALENT,
	VERDICT_INCONCLUSIVE,
	VERDICT_TOO_FEW_BOOTS,
	VERDICT_NOT_COMPARED,
	VERDICT_COUNT,
};

/* What --fail-if-worse and a report's headline make of a comparison, from the best to the worst. */
enum gate {
	GATE_PASSES,
	GATE_CANNOT_JUDGE,
	GATE_FAILS,
};

struct compare_options {
	double margin;		    /* in percent */
	struct string_list filters; /* none selects every metric */
	bool fail_if_worse;
	bool allow_mismatch;
};

/* One metric on two variants. Figures that cannot be had are NAN; all but p are percentages. */
struct change {
	const char *name;
	/* Either may be NULL if the metric is not compared; `reason` then says why. */
	const struct series *base;
	const struct series *other;
	char *reason;
	enum verdict verdict;
	enum gate gate;
	/* It only explains a workload's time: it is in no count of its pair, and passes the gate.
	 */
	bool explanatory;
	bool rose;
	double percent; /* infinite for a rise from zero */
	double low;
	double high;
	double p;
	double margin;
	double detectable;
};

/* One variant against the base. */
struct pair {
	const struct compared_variant *base;
	const struct compared_variant *other;
	bool interleaved;
	/* What the margin was widened by; NAN if it should have been, but there is no control. */
	double drift;
	/* How many times as widely the other variant scatters; 1 if no difference shows. */
	double noise_ratio;
	struct change *changes; /* one for each of the comparison's names */
	size_t verdicts[VERDICT_COUNT];
	size_t compared;
	size_t lost;	 /* measured by the base, but failed or skipped in the other */
	size_t unjudged; /* those whose gate is GATE_CANNOT_JUDGE */
	double median_detectable;
	enum gate gate;
	char *gate_reason; /* why it does not pass, apart from worse metrics; or NULL */
};

struct comparison {
	const struct compared_variant *variants;
	size_t variant_count;
	struct pair *pairs;
	size_t pair_count;
	double margin;
	struct string_list names;	/* of every selected metric, in the order of reports */
	struct string_list differences; /* the keys of the facts that differ */
	struct string_list warnings;
	bool emulated;
};

/* Takes two finished variants or more, which must outlive the comparison. */
NEVER_NULL struct comparison *comparison_new(const struct compared_variant *variants, size_t count,
					     const struct compare_options *options);
void comparison_free(struct comparison *comparison);

/* The worst of its pairs. */
enum gate comparison_gate(const struct comparison *comparison);
/* How many more boots of a variant it would take to give verdicts. */
size_t comparison_boots_lacking(const struct comparison *comparison,
				const struct compared_variant *variant);
/* In measured wall time; NAN unless both variants traced the same work in this directory. */
double pair_traced_difference(const struct pair *pair, const char *workload, const char *dir);
bool change_is_of_control(const struct change *change);
/* The rise that is as large on the logarithm: a fall of 50% is as large as a rise of 100%. */
double percent_size(double percent);
/* As JSON and CSV spell it. */
const char *verdict_name(enum verdict verdict);

/* The steps of comparison_new that have files of their own. */

/* True if one plan booted both, or if their start times alternate. */
bool variants_are_interleaved(const struct compared_variant *base,
			      const struct compared_variant *other);
/* Counts the pair's verdicts, and sets its gate and that of each change. */
void gate_judge(const struct comparison *comparison, struct pair *pair);
