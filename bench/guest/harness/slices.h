/*
 * A light case is timed in slices of about 100 us. Between them run two user-space probes, which
 * tell the core's state without looking at the case: dependent multiplications follow its clock,
 * and independent additions slow when another thread shares it. The result gets the slices summed
 * up by state, so that `compare` can set like beside like. Nothing is corrected or chosen here.
 */
#pragma once

#include "bench.h"
#include "lib/result/result.h"

/* A job's room. Its slices grow longer if it plans for more than half as many. */
#define MOST_SLICES 4096

/* Picoseconds a step. */
struct probes {
	float latency;
	float throughput;
};

struct slice {
	float ns_per_op;
	struct probes probes;
};

/* Of one job. `items` is shared with its samples, and NULL if it is not probed. */
struct slices {
	struct slice *items;
	size_t count;
	uint64_t length_ns;
	/* The operations that last that long, by the latest call. */
	uint64_t size;
	uint64_t timed_ns;
	uint64_t operations;
};

/* The least time that the clock can show, in nanoseconds. */
uint64_t slices_clock_tick(void);
/* Fits the probes to the clock. Returns the length of a slice, or 0 if the clock is too coarse. */
uint64_t slices_prepare(uint64_t tick);
struct probes slices_probe(void);
/* A slice's state from the probes on its two sides: a disturbance of either makes it look shared.
 */
struct probes slices_state(struct probes before, struct probes after);
/* Gives a call the room that is left. */
void slices_offer(const struct slices *slices, struct bench *b);
/* Sizes the next call's slices by this one. */
void slices_resize(struct slices *slices, const struct bench *b);
void slices_keep(struct slices *slices, const struct bench *b);
/* The "slices" field of a metric. It reorders them. */
json_t *slices_to_json(struct slices *slices, const struct bench_case *bench_case);

/* In probes.c. `steps` is not 0. */
void probe_multiply(uint64_t steps);
void probe_add(uint64_t steps);
