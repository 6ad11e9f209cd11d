/* One metric in the making: a case, its directory, and the samples taken so far. */
#pragma once

#include "bench.h"
#include "guest/harness/calibration.h"
#include "guest/harness/dir.h"

struct job {
	size_t number;
	const struct bench_case *bench_case;
	/* Where its files go, or NULL. */
	struct dir *dir;
	/* Skipped as "not reached" until its first sample, so that a result is always valid. */
	struct metric *metric;
	unsigned wanted_samples;
	/* What it takes even if its samples are far slower than planned. */
	unsigned fewest_samples;
	double target_seconds;
	double deadline_seconds;
	/* One call with a count of 1: shows that the case works, and measures nothing of use. */
	bool smoke;

	struct calibration calibration;
	unsigned visits;
	double spent_seconds;
	bool ended;
};

/* One of `wanted_samples` visits: takes a sample if there is time, after calibrating if need be. */
void job_visit(struct job *job);
/* Takes `turns` samples of each of the jobs that share buffers, in one process. */
void jobs_sample_together(struct job *const *jobs, size_t count, unsigned turns);
void job_end(struct job *job, enum metric_status status, const char *reason);
