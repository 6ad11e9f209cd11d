/* Times passes over buffers, in the cache or out of it, on one CPU or on all. */
#pragma once

#include "cases/support/buffers.h"
#include "cases/support/team.h"

/* The fields of each kind of case. Its argument is a team_size. */
#define LARGE_BANDWIDTH                                                                            \
	USES_LARGE_BUFFERS(0), .unit = BENCH_GIB_PER_S, .bytes_per_op = LARGE_BYTES,               \
			       .fixed_count = 1, .params = "bytes=1073741824"
#define CACHED_BANDWIDTH                                                                           \
	.unit = BENCH_GIB_PER_S, .bytes_per_op = CACHED_BYTES, .params = "bytes=65536"
#define ON_ALL_CPUS .argument = ALL_CPUS, .cpus = 2

struct pass {
	/* What it returns goes to `was_done`. */
	uint64_t (*run)(struct buffers buffers);
	bool (*was_done)(struct buffers buffers, uint64_t outcome);
};

/* The CPUs divide the large buffers among them. */
void time_large_pass(struct bench *b, const struct pass *pass);
/* Each CPU has buffers of its own, and the figure is their sum. */
void time_cached_passes(struct bench *b, const struct pass *pass);
