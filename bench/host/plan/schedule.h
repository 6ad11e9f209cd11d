/* The order of the boots that a plan still lacks, and which of them count as interleaved. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "lib/base/alloc.h"

/* Where one variant stands. */
struct standing {
	const char *name;
	const char *plan_id;
	unsigned finished;
	const char *last_session; /* NULL if it has no boot */
};

struct session_id {
	char text[24];
};

struct step_of_plan {
	size_t variant;
	unsigned block; /* from 1 */
	struct session_id session;
};

/*
 * Block n boots, in a shuffled order, each variant that has fewer than n boots. Returns the steps,
 * which the caller frees.
 */
NEVER_NULL struct step_of_plan *schedule_boots(const struct standing *variants,
					       size_t variant_count, unsigned boots, uint64_t seed,
					       size_t *step_count);
