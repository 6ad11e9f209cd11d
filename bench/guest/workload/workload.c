#include "guest/workload/workload.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "guest/workload/job.h"
#include "guest/workload/variables.h"
#include "lib/base/privacy.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/log.h"
#include "lib/os/system.h"
#include "lib/request/definition.h"

#define IMAGE_WORKLOADS "/etc/guestbench/workloads"
#define MEBIBYTE 1048576.0
/* Every traced call stops its thread twice. */
#define TRACE_DEADLINE_FACTOR 10
#define LEAST_CHORE_SECONDS 10.0
#define WORK_NAME "work"
#define TEMPORARY_NAME "tmp"

enum quantity {
	WALL,
	USER,
	SYSTEM,
	WAIT,
	PEAK_MEMORY,
	FAULTS,
	CONTEXT_SWITCHES,
	QUANTITY_COUNT,
};

static const struct {
	const char *name;
	const char *unit;
	const char *summary;
} quantities[QUANTITY_COUNT] = {
	[WALL] = {"wall", "s", "From the command's start to its end"},
	[USER] = {"user", "s", "CPU time of all its processes in user mode"},
	[SYSTEM] = {"system", "s", "CPU time of all its processes in the kernel"},
	[WAIT] = {"wait", "s", "Wall time less CPU time over the CPUs used"},
	[PEAK_MEMORY] = {"peak-memory", "MiB", "The largest sum of its processes' resident sets"},
	[FAULTS] = {"faults", "count", "Minor and major page faults"},
	[CONTEXT_SWITCHES] = {"context-switches", "count", "Voluntary and forced context switches"},
};

struct workloads {
	struct definitions set;
	/* The first definitions are the image's. For each, the hash of its pack's files, or "". */
	struct string_list pack_hashes;
};

struct sample {
	double values[QUANTITY_COUNT];
};

/* One workload in one directory. */
struct trial {
	const struct definition *definition;
	json_t *params;
	const struct request *request;
	const char *label;
	struct result *result;
	unsigned cpu_count;
	const char *work_dir;
	struct string_list variables;
	struct sample *samples;
	unsigned sample_count;
};

static void add_image_file(const char *name, struct string_list *paths,
			   struct string_list *pack_hashes)
{
	AUTO_FREE char *hash_path = xformat(IMAGE_WORKLOADS "/%s.pack", name);
	AUTO_FREE char *hash = os_read_text(hash_path, sizeof(struct hash), NULL);

	list_addf(paths, IMAGE_WORKLOADS "/%s", name);
	list_add(pack_hashes, hash ? text_trim(hash) : "");
}

static bool add_image_files(struct string_list *paths, struct string_list *pack_hashes,
			    struct error *error)
{
	AUTO_LIST names = {0};

	if (os_path_kind(IMAGE_WORKLOADS) != PATH_DIR)
		return true;
	if (!os_list_dir(IMAGE_WORKLOADS, &names, error))
		return false;
	for (size_t i = 0; i < names.count; i++)
		if (text_ends_with(names.items[i], ".ini"))
			add_image_file(names.items[i], paths, pack_hashes);
	return true;
}

struct workloads *workloads_load(const struct request *request, struct error *error)
{
	struct workloads *workloads = xcalloc(1, sizeof(*workloads));
	AUTO_LIST image_files = {0};

	if (add_image_files(&image_files, &workloads->pack_hashes, error) &&
	    definitions_read(&workloads->set, &image_files, error) &&
	    definitions_read(&workloads->set, &request->workload_files, error))
		return workloads;
	workloads_free(workloads);
	return NULL;
}

void workloads_free(struct workloads *workloads)
{
	if (!workloads)
		return;
	definitions_free(&workloads->set);
	list_free(&workloads->pack_hashes);
	free(workloads);
}

static char *metric_name(const struct definition *definition, enum quantity quantity,
			 const char *label)
{
	return xformat("work/%s/%s/dir=%s", definition->name, quantities[quantity].name, label);
}

void workloads_metric_names(const struct workloads *workloads, const char *dir_label,
			    struct string_list *names)
{
	for (size_t i = 0; i < workloads->set.count; i++) {
		for (enum quantity quantity = WALL; quantity < QUANTITY_COUNT; quantity++) {
			AUTO_FREE char *name =
				metric_name(&workloads->set.items[i], quantity, dir_label);

			list_add(names, name);
		}
	}
}

/* Metrics whose params differ are never compared. */
static json_t *params_of(const struct workloads *workloads, size_t index)
{
	struct hash hash = definition_hash(&workloads->set.items[index]);
	json_t *params = json_pack("{ss}", "definition", hash.hex);

	if (index < workloads->pack_hashes.count && *workloads->pack_hashes.items[index])
		json_object_set_new(params, "pack", json_text(workloads->pack_hashes.items[index]));
	return params;
}

json_t *workloads_describe(const struct workloads *workloads)
{
	json_t *metrics = json_array();

	for (size_t i = 0; i < workloads->set.count; i++) {
		for (enum quantity quantity = WALL; quantity < QUANTITY_COUNT; quantity++) {
			AUTO_FREE char *name =
				metric_name(&workloads->set.items[i], quantity, "LABEL");

			json_array_append_new(
				metrics, json_pack("{ss ss ss ss sn so sb}", "name", name, "unit",
						   quantities[quantity].unit, "better",
						   better_name(BETTER_LOWER), "summary",
						   quantities[quantity].summary, "peer", "params",
						   params_of(workloads, i), "heavy", false));
		}
	}
	return metrics;
}

static bool is_selected(const struct trial *trial)
{
	for (enum quantity quantity = WALL; quantity < QUANTITY_COUNT; quantity++) {
		AUTO_FREE char *name = metric_name(trial->definition, quantity, trial->label);

		if (request_selects(trial->request, name))
			return true;
	}
	return false;
}

static void add_metrics(const struct trial *trial, enum metric_status status, const char *reason)
{
	for (enum quantity quantity = WALL; quantity < QUANTITY_COUNT; quantity++) {
		AUTO_FREE char *name = metric_name(trial->definition, quantity, trial->label);

		if (!request_selects(trial->request, name))
			continue;

		struct metric *metric = result_add_metric(trial->result, name,
							  quantities[quantity].unit, BETTER_LOWER);

		metric->params = json_copy(trial->params);
		for (unsigned i = 0; i < trial->sample_count; i++)
			metric_add_sample(metric, trial->samples[i].values[quantity]);
		if (status != METRIC_MEASURED)
			metric_abandon(metric, status, reason);
	}
}

static bool run_step(const struct trial *trial, enum step step, struct trace *trace,
		     struct job_usage *usage, struct error *error)
{
	const struct definition *definition = trial->definition;
	const struct job job = {
		.script = definition->scripts[step],
		.dir = trial->work_dir,
		.environment = trial->variables.items,
		.deadline_seconds =
			definition->deadline_seconds * (trace ? TRACE_DEADLINE_FACTOR : 1),
		.trace = trace,
	};
	struct error cause;

	if (!job.script)
		return true;
	if (!job_run(&job, usage, &cause))
		return error_set(error, "%s %s", step_name(step), cause.message);
	if (usage->left_processes && !trace)
		result_warn(trial->result,
			    "workload %s: its %s left processes running, which were killed",
			    definition->name, step_name(step));
	return true;
}

static bool run_pass(const struct trial *trial, struct trace *trace, struct job_usage *usage,
		     struct error *error)
{
	struct job_usage untimed;

	return run_step(trial, STEP_PREPARE, NULL, &untimed, error) &&
	       run_step(trial, STEP_COMMAND, trace, usage, error) &&
	       run_step(trial, STEP_CHECK, NULL, &untimed, error);
}

static struct sample to_sample(const struct trial *trial, const struct job_usage *usage)
{
	unsigned cpus = trial->definition->cpus;

	if (cpus == ALL_CPUS || cpus > trial->cpu_count)
		cpus = trial->cpu_count;

	double wait = usage->wall_seconds - (usage->user_seconds + usage->system_seconds) / cpus;

	return (struct sample){{
		[WALL] = usage->wall_seconds,
		[USER] = usage->user_seconds,
		[SYSTEM] = usage->system_seconds,
		[WAIT] = wait > 0 ? wait : 0,
		[PEAK_MEMORY] = usage->peak_bytes / MEBIBYTE,
		[FAULTS] = usage->faults,
		[CONTEXT_SWITCHES] = usage->context_switches,
	}};
}

static bool take_samples(struct trial *trial, struct error *error)
{
	const struct definition *definition = trial->definition;
	unsigned wanted = trial->request->profile == PROFILE_QUICK ? 1 : definition->samples;
	struct job_usage usage = {0};

	if (!os_is_terminal(stderr))
		log_note("Workload %s in %s", definition->name, trial->label);
	log_progress(0, "%s in %s: setup", definition->name, trial->label);
	if (!run_step(trial, STEP_SETUP, NULL, &usage, error))
		return false;
	trial->samples = xcalloc(wanted, sizeof(struct sample));
	while (trial->sample_count < wanted) {
		log_progress((double)trial->sample_count / wanted, "%s in %s: sample %u of %u",
			     definition->name, trial->label, trial->sample_count + 1, wanted);
		if (!run_pass(trial, NULL, &usage, error))
			return false;
		trial->samples[trial->sample_count++] = to_sample(trial, &usage);
	}
	return true;
}

static void add_trace(const struct trial *trial, const struct trace *trace)
{
	json_t *extra = trial->result->extra;

	if (!json_object_get(extra, "traces"))
		json_object_set_new(extra, "traces", json_array());
	json_array_append_new(json_object_get(extra, "traces"),
			      json_pack("{ss so so}", "workload", trial->definition->name, "dir",
					json_text(trial->label), "calls", trace_calls(trace)));
}

/* After the samples, so that it cannot disturb them. They stand even if it fails. */
static void take_trace(const struct trial *trial)
{
	struct trace *trace = trace_new();
	struct job_usage distorted;
	struct error error;

	log_progress(1, "%s in %s: trace", trial->definition->name, trial->label);
	if (trace ? run_pass(trial, trace, &distorted, &error)
		  : error_set(&error, "%s", strerror(errno))) {
		add_trace(trial, trace);
	} else if (!os_interruption()) {
		AUTO_FREE char *cause = without_user_names(error.message);

		result_warn(trial->result, "workload %s has no trace in %s: %s",
			    trial->definition->name, trial->label, cause);
	}
	trace_free(trace);
}

static bool make_dirs(const char *dir, struct error *error)
{
	AUTO_FREE char *work_dir = path_join(dir, WORK_NAME);
	AUTO_FREE char *temporary_dir = path_join(dir, TEMPORARY_NAME);

	return os_make_dirs(work_dir, error) && os_make_dirs(temporary_dir, error);
}

/* As a job with a deadline, since the directory may be on a share that has stopped answering. */
static bool run_chore(const struct trial *trial, const char *verb,
		      bool (*chore)(const char *, struct error *), const char *dir,
		      struct error *error)
{
	double seconds = trial->definition->deadline_seconds;
	const struct job job = {
		.chore = chore,
		.dir = dir,
		.deadline_seconds = seconds > LEAST_CHORE_SECONDS ? seconds : LEAST_CHORE_SECONDS,
	};
	struct job_usage untimed;
	struct error cause;

	return job_run(&job, &untimed, &cause) ||
	       error_set(error, "%s its directory %s", verb, cause.message);
}

static void measure_in(struct trial *trial, const char *dir)
{
	AUTO_FREE char *work_dir = path_join(dir, WORK_NAME);
	AUTO_FREE char *temporary_dir = path_join(dir, TEMPORARY_NAME);
	struct error error;

	trial->work_dir = work_dir;
	variables_build(trial->definition, work_dir, temporary_dir, trial->cpu_count,
			&trial->variables);

	bool made = run_chore(trial, "making", make_dirs, dir, &error);

	if (made && take_samples(trial, &error)) {
		add_metrics(trial, METRIC_MEASURED, NULL);
		if (trial->request->trace)
			take_trace(trial);
	} else if (!os_interruption()) {
		AUTO_FREE char *reason = without_user_names(error.message);

		add_metrics(trial, METRIC_FAILED, reason);
	} else if (trial->sample_count) {
		add_metrics(trial, METRIC_MEASURED, NULL);
	}
	log_progress_end();
	if (made && !os_interruption() && !run_chore(trial, "removing", os_remove, dir, &error))
		log_warning("workload %s: %s", trial->definition->name, error.message);
	list_free(&trial->variables);
	free(trial->samples);
}

static unsigned count_cpus(void)
{
	cpu_set_t allowed;

	return sched_getaffinity(0, sizeof(allowed), &allowed) ? 1 : (unsigned)CPU_COUNT(&allowed);
}

void workloads_measure(const struct workloads *workloads, const struct request *request,
		       const char *dir_label, const char *scratch, const char *skip_reason,
		       struct result *result)
{
	for (size_t i = 0; i < workloads->set.count && !os_interruption(); i++) {
		json_auto_t *params = params_of(workloads, i);
		struct trial trial = {.definition = &workloads->set.items[i],
				      .params = params,
				      .request = request,
				      .label = dir_label,
				      .result = result,
				      .cpu_count = count_cpus()};

		if (!is_selected(&trial))
			continue;
		if (!scratch) {
			add_metrics(&trial, METRIC_SKIPPED, skip_reason);
			continue;
		}

		AUTO_FREE char *dir = xformat("%s/workload-%s.d", scratch, trial.definition->name);

		measure_in(&trial, dir);
	}
}
