/* Chooses the jobs of a run, and takes their samples in rounds so that drift hits all alike. */
#pragma once

#include "guest/harness/job.h"

struct schedule {
	struct job *jobs;
	size_t count;
	unsigned rounds;
};

struct schedule_options {
	const struct request *request;
	bool smoke;
	/* Of an ordinary case; a heavy one gets several times as long. */
	double deadline_seconds;
};

/* Adds a metric for each job. The result must gain no other until schedule_run has returned. */
struct schedule schedule_make(const struct schedule_options *options, struct dirs *dirs,
			      struct result *result);
/* Calls `after_sample` after each, and says whether a round has just ended. */
void schedule_run(const struct schedule *schedule,
		  void (*after_sample)(void *context, bool round_ended), void *context);
