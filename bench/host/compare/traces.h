/* Which system calls account for a difference between two traced passes of a workload. */
#pragma once

#include "lib/result/result.h"

#define CALLS_LISTED 8U

struct call_difference {
	const char *name;
	double counts[2];
	double seconds[2];
	double share; /* of the whole difference in traced time; 1 is all of it */
};

struct trace_difference {
	struct call_difference calls[CALLS_LISTED];
	size_t count;
	/* The traced time moved against the measured time, so no call is listed. */
	bool disagrees;
};

/* Sums the result's traces into `traces`, an object by workload and then by directory. */
void traces_add(json_t *traces, const struct result *result);
/* Back in the form of a result's "traces", each the mean of its passes. */
json_t *traces_as_means(json_t *traces);
/* NULL if there is none. */
json_t *traces_find(const json_t *traces, const char *workload, const char *dir);
/*
 * The calls that make up most of the difference, largest first, as means of the passes. Without
 * `from`, those that take most of the time of `to`. `measured` is the difference in wall time, or
 * NAN. The names point into the traces.
 */
struct trace_difference traces_explain(const json_t *from, const json_t *to, double measured);
