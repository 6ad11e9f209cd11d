#include "guest/harness/measure.h"

#include <stdio.h>
#include <time.h>

#include "guest/harness/sample.h"
#include "guest/harness/trust.h"
#include "guest/system/image.h"
#include "guest/system/procfs.h"
#include "lib/os/system.h"

struct progress {
	struct result *result;
	struct store *store;
	struct trust trust;
};

static bool has_workloads_in(const struct measurement *measurement, const struct dir *dir)
{
	AUTO_LIST names = {0};

	workloads_metric_names(measurement->workloads, dir->label, &names);
	for (size_t i = 0; i < names.count; i++)
		if (request_selects(measurement->options.request, names.items[i]))
			return true;
	return false;
}

static bool has_cases_in(const struct schedule *schedule, const struct dir *dir)
{
	for (size_t i = 0; i < schedule->count; i++)
		if (schedule->jobs[i].dir == dir)
			return true;
	return false;
}

bool measurement_prepare(struct measurement *measurement, struct error *error)
{
	struct dirs *dirs = &measurement->dirs;

	measurement->workloads = workloads_load(measurement->options.request, error);
	if (!measurement->workloads)
		return false;
	sample_prepare_process();
	measurement->schedule = schedule_make(&measurement->options, dirs, measurement->result);

	bool has_work = measurement->schedule.count > 0;

	for (size_t i = 0; i < dirs->count; i++) {
		struct dir *dir = &dirs->items[i];

		if (!has_cases_in(&measurement->schedule, dir) &&
		    !has_workloads_in(measurement, dir))
			continue;
		has_work = true;
		if (!dir_open(dirs, dir, measurement->options.deadline_seconds,
			      measurement->result) &&
		    dir->given)
			return error_set(error, "cannot measure the directory %s: %s", dir->label,
					 dir->problem);
	}
	return has_work || error_set(error,
				     "no metric of the %s profile matches --filter. It matches "
				     "whole names, as in "
				     "'sched/*' or 'fs/create/*'; `guestbench list` shows them",
				     profile_name(measurement->options.request->profile));
}

static void note_first_sample(struct result *result)
{
	struct timespec now;

	if (result_fact_number(result, "run.first_sample_unix_ms") > 0 ||
	    !result_count_metrics(result, METRIC_MEASURED))
		return;
	clock_gettime(CLOCK_REALTIME, &now);
	result_set_fact_integer(result, "run.first_sample_unix_ms",
				now.tv_sec * 1000LL + now.tv_nsec / 1000000);
}

static void after_sample(void *context, bool round_ended)
{
	struct progress *progress = context;

	note_first_sample(progress->result);
	trust_observe(&progress->trust);
	if (round_ended)
		store_checkpoint(progress->store, progress->result);
}

static void run_workloads(struct measurement *measurement, struct progress *progress)
{
	for (size_t i = 0; i < measurement->dirs.count && !os_interruption(); i++) {
		const struct dir *dir = &measurement->dirs.items[i];

		if (!has_workloads_in(measurement, dir))
			continue;
		workloads_measure(measurement->workloads, measurement->options.request, dir->label,
				  dir->problem ? NULL : dir->scratch.path, dir->problem,
				  measurement->result);
		after_sample(progress, true);
	}
}

static void note_own_memory(struct result *result)
{
	AUTO_FREE char *peak = procfs_field("/proc/self/status", "VmHWM");

	if (peak)
		result_set_fact_integer(result, "run.harness_peak_bytes",
					strtoll(peak, NULL, 10) * 1024);
}

void measurement_run(struct measurement *measurement, struct store *store)
{
	struct result *result = measurement->result;
	struct progress progress = {.result = result, .store = store};

	trust_begin(&progress.trust);
	schedule_run(&measurement->schedule, after_sample, &progress);
	run_workloads(measurement, &progress);
	result->partial = os_interruption() != 0;
	trust_end(&progress.trust, result);
	image_verify(result);
	note_own_memory(result);
	if (measurement->options.smoke)
		result_warn(
			result,
			"--smoke only shows that the cases work; these numbers measure nothing");
}

void measurement_end(struct measurement *measurement)
{
	dirs_close(&measurement->dirs, measurement->options.deadline_seconds, measurement->result);
	if (measurement->workloads)
		workloads_free(measurement->workloads);
	free(measurement->schedule.jobs);
}
