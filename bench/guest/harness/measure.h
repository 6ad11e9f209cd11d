/* A whole run: the cases, then the workloads, into one result. */
#pragma once

#include "guest/harness/schedule.h"
#include "guest/harness/store.h"
#include "guest/workload/workload.h"

struct measurement {
	struct schedule_options options;
	struct result *result;
	struct dirs dirs;
	struct workloads *workloads;
	struct schedule schedule;
};

/* Set `options`, `result` and `dirs` first. False for bad input, before anything is measured. */
bool measurement_prepare(struct measurement *measurement, struct error *error);
void measurement_run(struct measurement *measurement, struct store *store);
/* Removes the scratch directories. The result stays the caller's. */
void measurement_end(struct measurement *measurement);
