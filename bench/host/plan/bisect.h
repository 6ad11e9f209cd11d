/*
 * Bisection, as a policy. It confirms that the ends differ, and follows the metric that moved most.
 * Each step interleaves a variant in the middle with the last good one, until the interval of their
 * difference says which half holds the change. Fresh boots confirm the last pair; if it holds only
 * a part, what lies before and after it is searched in the same way. Every decision is made from
 * stored results, so the same command resumes.
 */
#pragma once

#include "host/compare/comparison.h"
#include "host/plan/plan.h"

/* What lies between the ends, if that is not the plan's list of variants. */
struct history {
	/* Adds those before `bad` and after every good one, the best to try first. */
	bool (*between)(void *state, const struct string_list *good, const char *bad,
			struct string_list *names, struct error *error);
	/* The one just before; the caller frees it. */
	char *(*parent)(void *state, const char *name);
	/* Makes the variant, and gives it to the runner. */
	bool (*add)(void *state, struct runner *runner, const char *name, struct error *error);
	void *state;
};

/* Two variants, compared on the boots of one stage. */
struct trial {
	char *stage;
	struct compared_variant variants[2];
	struct comparison *comparison;
	/* Of a last pair: what lies between the two, and could not be measured. */
	struct string_list untested;
};

/* The last good one is the base of its steps. */
struct range {
	struct string_list good;
	char *bad;
	double size; /* of its change, on the logarithm; 0 until its ends are compared */
	/* As they were before the first step. */
	size_t outer_good_count;
	char *outer_bad;
	double outer_size;
};

/* Among how many steps a change may be spread. */
#define BISECT_PART_LIMIT 8U

/* Set the first five, and zero the rest. The ends are the plan's first and last variant. */
struct bisection {
	const struct history *history; /* or NULL */
	struct string_list filters;    /* among which metrics to look; borrowed */
	double margin;
	unsigned most_blocks; /* for one decision */
	bool explains;

	/* The outcome. Nothing changed if there is neither a metric nor a failure. */
	char *metric;
	double percent; /* between the ends */
	struct trial found[BISECT_PART_LIMIT];
	size_t found_count;
	struct string_list skipped;
	struct error failure; /* why it could not judge, or empty */

	struct range ranges[BISECT_PART_LIMIT];
	size_t range_count;
	struct string_list booted; /* the stage of each block since this command began */
};

bool policy_bisect(void *bisection, struct runner *runner, struct block *block);
/* Of the one metric that the trial follows. */
const struct change *trial_change(const struct trial *trial);
/* NULL if none was found. */
const struct trial *bisection_largest(const struct bisection *bisection);
void bisection_free(struct bisection *bisection);
