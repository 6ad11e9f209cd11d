#include "guest/workload/workload.h"

#include <math.h>
#include <string.h>

#include "guest/harness/isolation.h"
#include "guest/workload/step.h"
#include "guest/workload/workdir.h"
#include "lib/base/privacy.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/system.h"

#define IMAGE_WORKLOADS "/etc/guestbench/workloads"
/* The shell makes this file in the job's directory when the command goes elsewhere. */
#define LEFT_MARK "left"

bool workloads_load(struct definitions *set, const struct request *request, struct error *error)
{
	AUTO_LIST names = {0};
	AUTO_LIST paths = {0};

	if (os_path_kind(IMAGE_WORKLOADS) == PATH_DIR &&
	    !os_list_dir(IMAGE_WORKLOADS, &names, error))
		return false;
	for (size_t i = 0; i < names.count; i++)
		if (text_ends_with(names.items[i], ".ini"))
			list_addf(&paths, IMAGE_WORKLOADS "/%s", names.items[i]);
	if (!definitions_read(set, &paths, error))
		return false;
	for (size_t i = 0; i < paths.count; i++) {
		AUTO_FREE char *path = xformat("%s.pack", paths.items[i]);
		AUTO_FREE char *hash = os_read_text(path, sizeof(struct hash), NULL);

		set->items[i].pack_hash = hash ? xstrdup(text_trim(hash)) : NULL;
	}
	return definitions_read(set, &request->workload_files, error);
}

unsigned workload_add_metrics(const struct definition *definition, const struct request *request,
			      const char *dir_label, struct result *result)
{
	unsigned selected = 0;

	for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
		AUTO_FREE char *name = definition_metric_name(definition, quantity, dir_label);

		if (!request_selects(request, name))
			continue;
		selected |= 1U << quantity;
		result_add_metric(result, name, workload_quantities[quantity].unit, BETTER_LOWER)
			->params = definition_params(definition);
	}
	return selected;
}

bool workload_check(const struct job *job, struct error *error)
{
	return isolate_task(workdir_check, job, job->deadline_seconds, error);
}

/*
 * Our BusyBox lies beside the suite wherever that runs, so a script means the same on every host.
 * config/busybox.patch gives it the option `strict`. The functions stand on the script's first
 * line, to keep its line numbers.
 */
static void add_shell_command(const struct job *job, enum step step, struct string_list *arguments)
{
	const char *script = job->definition->scripts[step];
	AUTO_FREE char *suite = os_program_path();
	AUTO_FREE char *suite_dir = path_parent(suite ? suite : "/bin/");
	AUTO_FREE char *shell = path_join(suite_dir, "sh");
	AUTO_FREE char *quoted_shell = text_shell_quote(shell);
	AUTO_FREE char *home = text_shell_quote(job->path);
	AUTO_BUFFER text = {0};

	if (strstr(script, "time"))
		buffer_printf(&text, "function time { (exec -a time %s \"$@\"); }; ", quoted_shell);
	if (strstr(script, "cd") && step == STEP_COMMAND)
		buffer_printf(
			&text,
			"cd() { command cd \"$@\" && case $PWD in %s/*) ;; *) : >%s/" LEFT_MARK
			";; esac; }; ",
			home, home);
	buffer_add(&text, script);
	list_add_many(arguments, shell, "-e", "-o", "pipefail", "-o", "strict", "-c", "--",
		      text.data, "sh", NULL);
}

static bool run_step(struct job *job, enum step step, const struct pass *pass,
		     struct step_usage *usage, struct error *error)
{
	const struct definition *definition = job->definition;
	AUTO_FREE char *dir = workdir_path(job);
	AUTO_LIST arguments = {0};
	AUTO_LIST variables = {0};

	if (!definition->scripts[step])
		return true;
	add_shell_command(job, step, &arguments);
	workdir_variables(job, &variables);

	double seconds = definition->deadline_seconds * (pass ? pass->deadline_factor : 1);
	struct step_call call = {arguments.items, variables.items, dir, seconds, pass};

	if (!step_run(&call, usage, error)) {
		AUTO_FREE char *cause = without_user_names(error->message);

		if (usage->timed_out)
			dir_check(job->dir, job->deadline_seconds);
		return error_set(error, "%s %s", step_name(step), cause);
	}
	if (usage->left_processes && !pass)
		result_warn(job->result,
			    "workload %s: its %s left processes running, which were killed; end "
			    "the step with `wait`",
			    definition->name, step_name(step));
	return true;
}

static bool run_steps(struct job *job, const struct pass *pass, struct step_usage *usage,
		      struct error *error)
{
	struct step_usage untimed;

	return run_step(job, STEP_PREPARE, NULL, &untimed, error) &&
	       run_step(job, STEP_COMMAND, pass, usage, error) &&
	       run_step(job, STEP_CHECK, NULL, &untimed, error);
}

static bool set_up(struct job *job, struct error *error)
{
	struct step_usage untimed;

	job->has_files = true;
	if (isolate_task(workdir_make, job, job->deadline_seconds, error))
		return run_step(job, STEP_SETUP, NULL, &untimed, error);

	AUTO_FREE char *cause = without_user_names(error->message);

	return error_set(error, "making its directory failed: %s", cause);
}

static void keep_sample(struct job *job, double *values)
{
	unsigned cpus = job->definition->cpus;
	struct metric *metric = job->metric;

	if (cpus == ALL_CPUS || cpus > bench_cpu_count(NULL))
		cpus = bench_cpu_count(NULL);
	values[QUANTITY_WAIT] = fmax(
		values[QUANTITY_WALL] - (values[QUANTITY_USER] + values[QUANTITY_SYSTEM]) / cpus,
		0);
	for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
		if (!(job->selected & 1U << quantity))
			continue;
		metric->status = METRIC_MEASURED;
		metric_add_sample(metric++, values[quantity]);
	}
}

static bool has_left(const void *job, struct error *answer)
{
	AUTO_FREE char *mark = path_join(((const struct job *)job)->path, LEFT_MARK);

	(void)answer;
	return os_path_kind(mark) == PATH_FILE;
}

static void visit_workload(struct job *job)
{
	struct step_usage usage = {0};
	struct error error;

	if ((job->visits > 1 || set_up(job, &error)) && run_steps(job, NULL, &usage, &error))
		keep_sample(job, usage.values);
	else if (!os_interruption())
		job_end(job, METRIC_FAILED, error.message);
	if (job->visits == 1 && !job->ended &&
	    isolate_task(has_left, job, job->deadline_seconds, &error))
		result_warn(job->result,
			    "workload %s: its command left the measured directory with cd, so its "
			    "times may not be that directory's; name the place with --dir instead",
			    job->definition->name);
}

static bool pass_workload(struct job *job, struct pass *pass, struct error *error)
{
	struct step_usage usage = {0};
	bool done = run_steps(job, pass, &usage, error);

	pass->count = 1;
	pass->seconds = usage.values[QUANTITY_WALL];
	return done;
}

const struct job_kind workload_kind = {visit_workload, pass_workload};
