/* Picks the count that fills a sample. Pure arithmetic on what the last call took. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct calibration {
	/* What the next call should do. Start at 1. */
	uint64_t count;
	/* A call has been long enough to scale from; later calls are samples. */
	bool settled;
	double least_wall_seconds;
};

struct call_times {
	uint64_t count;
	double timed_seconds;
	double wall_seconds; /* with set-up and clean-up */
};

/* `most` is 0 for no limit. */
void calibration_update(struct calibration *calibration, const struct call_times *call,
			double target_seconds, uint64_t most);
