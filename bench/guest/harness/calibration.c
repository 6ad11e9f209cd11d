#include "guest/harness/calibration.h"

#include <math.h>

#define MOST_GROWTH 100.0
/* A call this long, as a share of a sample, predicts the count well enough. */
#define TELLING_SHARE 0.1
/* Untimed work that grows with the count may take a sample up to this many times its length. */
#define WALL_ALLOWANCE 2.0
#define COUNT_LIMIT 1e10

void calibration_update(struct calibration *calibration, const struct call_times *call,
			double target_seconds, uint64_t most)
{
	if (!calibration->least_wall_seconds ||
	    call->wall_seconds < calibration->least_wall_seconds)
		calibration->least_wall_seconds = call->wall_seconds;

	double growing_wall = call->wall_seconds - calibration->least_wall_seconds;
	double filled = fmax(call->timed_seconds, growing_wall / WALL_ALLOWANCE) / target_seconds;
	double limit = most ? (double)most : COUNT_LIMIT;

	/* One slow call proves little, as the host may have stalled: that takes timed work. */
	if (call->timed_seconds >= TELLING_SHARE * target_seconds || filled >= 0.5 ||
	    (double)call->count >= limit)
		calibration->settled = true;

	double goal = calibration->settled ? 1 : 2 * TELLING_SHARE;
	double growth = filled * MOST_GROWTH > goal ? goal / filled : MOST_GROWTH;

	if (!calibration->settled)
		growth = fmax(growth, 2);
	calibration->count = (uint64_t)fmin(fmax((double)call->count * growth, 1), limit);
}
