/* For work that needs untimed steps in between, or whose cost would change with the count. */
#pragma once

#include "bench.h"

/*
 * for (uint64_t done = 0; another_batch(b, &done, SIZE);) runs whole batches until the count or
 * the time is used up, at least one, and then sets the count to what was done.
 */
static inline bool another_batch(struct bench *b, uint64_t *done, uint64_t size)
{
	if (*done && (*done >= bench_count(b) || bench_out_of_time(b))) {
		bench_set_count(b, *done);
		return false;
	}
	*done += size;
	return true;
}
