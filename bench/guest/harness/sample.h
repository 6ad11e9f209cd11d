/* One call of a case's function. It lives in shared memory: the harness reads what the child left.
 */
#pragma once

#include <stdatomic.h>

#include "guest/harness/slices.h"

enum sample_state {
	SAMPLE_WAITING,
	SAMPLE_RUNNING,
	SAMPLE_MEASURED,
	SAMPLE_SKIPPED,
	SAMPLE_FAILED,
};

struct bench {
	/* Set by the harness. */
	const struct bench_case *bench_case;
	const char *dir; /* the working directory to make and enter, or NULL */
	uint64_t count;
	uint64_t target_ns;
	/* Room for its slices, or NULL if no probe is to run; and the operations in each. */
	struct slice *slices;
	size_t slice_room;
	uint64_t slice_size;

	/* Set in the child. */
	_Atomic(enum sample_state) state;
	char reason[256];
	uint64_t began_ns;
	uint64_t first_start_ns;
	uint64_t start_ns; /* 0 while time is stopped */
	uint64_t timed_ns;
	uint64_t last_stop_ns;
	uint64_t done; /* operations in the slices or batches so far */
	size_t slice_count;
	struct slice_edge {
		uint64_t done;
		uint64_t timed_ns;
		struct probes probes;
	} edge; /* where the running slice began */
	bool was_timed;
	bool was_reported;
	double reported;
};

/* Notes the CPUs that we may use, and lifts the soft limit on descriptors. Before any sample. */
void sample_prepare_process(void);
/* The clock of every figure. */
uint64_t sample_now_ns(void);
/* In the child: calls the case, and leaves its outcome in `b`. */
void sample_run(struct bench *b);
/* In the case's unit. */
double sample_value(const struct bench *b);
double sample_in_unit(const struct bench_case *bench_case, double ns_per_op);
/* Gives a running sample its end and the reason; false if it had one already. */
bool sample_conclude(struct bench *b, enum sample_state state, const char *reason);
