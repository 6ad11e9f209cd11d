/* One boot: a fresh VM with the variant's settings, the proof of that, and the measurements. */
#include <string.h>

#include "host/backend/wsl/win32/session.h"
#include "host/backend/wsl/win32/share_cases.h"
#include "host/backend/wsl/wsl_text.h"
#include "host/plan/store.h"
#include "lib/base/privacy.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/system.h"
#include "lib/os/win32/win32.h"

#define SUITE_DEADLINE_SECONDS 7200.0
#define GUEST_BAD_INPUT 2
#define MIB (1024.0 * 1024.0)

struct attempt {
	struct session *session;
	struct guard *guard;
	const struct setup *setup;
	struct boot *boot;
	struct error *error;
	const char *distribution;
	struct wsl_call call;
	/* No further boot can work. */
	bool is_hopeless;

	struct string_list stopped;
	struct string_list warnings;
	struct probe probe;
	double cold_start_seconds;
	uint64_t host_memory_bytes;
};

static bool run(struct attempt *attempt, const char *line)
{
	bool ran = wsl_run(&attempt->call, line, attempt->error);

	wsl_collect_warnings(attempt->call.errors, &attempt->warnings);
	attempt->is_hopeless |= attempt->call.is_fatal;
	return ran;
}

static bool launch(struct attempt *attempt, const struct string_list *command)
{
	AUTO_FREE char *line = wsl_exec_line(attempt->distribution, command);

	return run(attempt, line);
}

static bool launch_probe(struct attempt *attempt, struct probe *probe)
{
	AUTO_LIST command = {0};

	list_add_many(&command, "/bin/sh", "-c", PROBE_SCRIPT, NULL);
	return launch(attempt, &command) &&
	       (probe_parse(attempt->call.output, probe) ||
		error_set(attempt->error, "the guest does not say what it is. Give --image an "
					  "image of guestbench's own"));
}

static bool import_once(struct attempt *attempt)
{
	unsigned version = attempt->setup->variant->wsl_version;
	char **name = &attempt->session->distributions[version - 1];

	if (!*name)
		*name = guard_import(attempt->guard, &attempt->call, attempt->session->image,
				     version, attempt->error);
	attempt->distribution = *name;
	return *name != NULL;
}

/* Other VMs have a process of the same name, but theirs is older than our launch. */
static uint64_t new_vm_memory(const struct host_processes *before)
{
	AUTO_PROCESSES now = host_processes();
	uint64_t bytes = 0;
	unsigned found = 0;

	for (size_t i = 0; i < now.count; i++) {
		const struct host_process *process = &now.items[i];
		const struct host_process *earlier = host_find_process(before, process->id);

		if (text_after_nocase(process->name, "vmmem") &&
		    !(earlier && earlier->started == process->started)) {
			bytes = process->resident_bytes;
			found++;
		}
	}
	return found == 1 ? bytes : 0;
}

static bool restart_wsl(struct attempt *attempt)
{
	if (!guard_shut_down(attempt->guard, &attempt->call, attempt->error))
		return false;

	AUTO_PROCESSES before = host_processes();

	if (!launch_probe(attempt, &attempt->probe))
		return false;
	attempt->cold_start_seconds = attempt->call.seconds;
	attempt->host_memory_bytes = new_vm_memory(&before);
	return true;
}

/* WSL reads .wslconfig only as the VM starts, so the user's is back before the suite runs. */
static bool start_guest(struct attempt *attempt)
{
	struct guard *guard = attempt->guard;
	const char *text = attempt->setup->config_text;
	bool swapped =
		!text || config_swap_in(guard->config_path, text, &guard->journal, attempt->error);
	bool started = swapped && restart_wsl(attempt);
	bool is_back = config_put_back(guard->config_path, &guard->journal, attempt->error);

	attempt->is_hopeless |= !swapped || !is_back;
	return started && is_back;
}

static bool check_guest(struct attempt *attempt)
{
	const struct wanted_guest *wanted = &attempt->setup->wanted;
	struct string_list *earlier_ids = &attempt->session->boot_ids;

	if (wanted->wsl_version == 2) {
		if (list_contains(earlier_ids, attempt->probe.boot_id))
			return error_set(attempt->error,
					 "the boot id is an earlier boot's, so the VM did not "
					 "start again. Restart Windows");
		list_add(earlier_ids, attempt->probe.boot_id);
	}
	return proof_check_warnings(&attempt->warnings, wanted, attempt->error) &&
	       probe_check(&attempt->probe, wanted, attempt->error);
}

static bool launch_suite(struct attempt *attempt)
{
	double deadline = attempt->call.deadline_seconds;

	attempt->call.deadline_seconds = deadline > 0 ? deadline : SUITE_DEADLINE_SECONDS;
	attempt->call.shows_progress = true;

	bool ran = launch(attempt, &attempt->setup->suite_command);

	attempt->call.deadline_seconds = deadline;
	attempt->call.shows_progress = false;
	return ran;
}

/* Status 1 is a failed case if there is a whole result, and a dead VM if there is none. */
static bool run_suite(struct attempt *attempt)
{
	AUTO_FREE char *dir = path_join(attempt->session->staging, STAGED_RESULTS);
	const struct wsl_call *call = &attempt->call;
	struct boot *boot = attempt->boot;

	if (!os_remove(dir, attempt->error) || !os_make_dirs(dir, attempt->error))
		return false;

	bool ran = launch_suite(attempt);

	if (call->exited && call->status == GUEST_BAD_INPUT) {
		boot->bad_input = attempt->is_hopeless = true;
		return error_set(attempt->error, "the suite refused its options");
	}
	if (!ran && !(call->exited && call->status == 1))
		return false;
	boot->result = store_fetch_result(dir, ran ? attempt->error : NULL);
	if (!boot->result || !proof_check_result(boot->result, &attempt->probe,
						 &attempt->setup->wanted, attempt->error))
		return false;
	proof_compare_clocks(boot->result, call->seconds);
	return true;
}

static struct metric *add_boot_metric(struct attempt *attempt, const char *name, const char *unit)
{
	return result_add_metric(attempt->boot->result, name, unit, BETTER_LOWER);
}

static void add_failed_time(struct attempt *attempt, const char *name)
{
	AUTO_FREE char *reason = without_user_names(attempt->error->message);

	metric_abandon(add_boot_metric(attempt, name, "s"), METRIC_FAILED, reason);
}

static void add_start_metrics(struct attempt *attempt)
{
	double used_bytes = result_fact_number(attempt->boot->result, "start.memory_used_bytes");

	/* WSL1 shows Windows' own memory. */
	if (used_bytes > 0 && attempt->setup->wanted.wsl_version == 2)
		metric_add_sample(add_boot_metric(attempt, "boot/memory-used", "MiB"),
				  used_bytes / MIB);
	metric_add_sample(add_boot_metric(attempt, "boot/cold-start", "s"),
			  attempt->cold_start_seconds);

	struct metric *memory = add_boot_metric(attempt, "boot/host-memory", "MiB");

	if (attempt->setup->wanted.wsl_version == 1)
		metric_abandon(memory, METRIC_SKIPPED, "WSL1 has no VM");
	else if (!attempt->host_memory_bytes)
		metric_abandon(memory, METRIC_SKIPPED,
			       "Windows does not show which process is the VM");
	else
		metric_add_sample(memory, (double)attempt->host_memory_bytes / MIB);
}

static bool restart_distribution(struct attempt *attempt)
{
	AUTO_FREE char *line = xformat("--terminate %s", attempt->distribution);
	struct probe probe;

	if (!run(attempt, line) || !launch_probe(attempt, &probe))
		return false;
	return attempt->setup->wanted.wsl_version == 1 ||
	       text_equal(probe.boot_id, attempt->probe.boot_id) ||
	       error_set(attempt->error, "the VM stopped with the distribution");
}

/*
 * A second copy, in this boot's VM. The first import's time would stand in every boot alike, and so
 * make any difference look certain.
 */
static void measure_import(struct attempt *attempt)
{
	AUTO_FREE char *name = guard_import(attempt->guard, &attempt->call, attempt->session->image,
					    attempt->setup->wanted.wsl_version, attempt->error);

	if (!name) {
		add_failed_time(attempt, "boot/import");
		return;
	}
	metric_add_sample(add_boot_metric(attempt, "boot/import", "s"), attempt->call.seconds);
	/* If it stays, it stays in the journal too. */
	guard_unregister(attempt->guard, name, attempt->error);
}

/* The restart's boot id also vouches for the VM that served the files before it. */
static bool measure_from_windows(struct attempt *attempt)
{
	add_start_metrics(attempt);
	share_cases_measure(attempt->distribution, &attempt->setup->variant->request,
			    attempt->boot->result);
	if (os_interruption() || !restart_distribution(attempt))
		return false;
	metric_add_sample(add_boot_metric(attempt, "boot/restart", "s"), attempt->call.seconds);
	measure_import(attempt);
	return !os_interruption();
}

static void record_host(struct attempt *attempt)
{
	const struct wsl_versions *versions = &attempt->session->versions;
	struct result *result = attempt->boot->result;
	AUTO_FREE char *stopped = list_join(&attempt->stopped, ", ");

	result_set_fact(result, "wsl.version", versions->of[COMPONENT_WSL]);
	result_set_fact(result, "windows.build", versions->of[COMPONENT_WINDOWS]);
	result_set_fact(result, "host.power", host_power_source());
	result_set_fact(result, "start.other_distributions", stopped);
	if (text_equal(host_power_source(), "battery"))
		result_warn(result, "the machine ran on its battery, which may slow its CPUs");
	for (size_t i = 0; i < attempt->warnings.count; i++) {
		AUTO_FREE char *warning = without_user_names(attempt->warnings.items[i]);

		result_warn(result, "%s", warning);
	}
}

static bool get_ready(struct attempt *attempt)
{
	struct guard *guard = attempt->guard;

	if (!consent_obtain(&guard->consent, &guard->journal.distributions, &attempt->stopped,
			    attempt->error))
		return false;
	if (attempt->distribution)
		return true;
	list_free(&attempt->stopped);
	/* An import takes time, in which another distribution may start. */
	return import_once(attempt) &&
	       consent_obtain(&guard->consent, &guard->journal.distributions, &attempt->stopped,
			      attempt->error);
}

/* One that started first chose the VM's settings; one that started later shared its CPUs. */
static enum boot_end judge(struct attempt *attempt, bool measured)
{
	AUTO_LIST running = {0};
	struct error cause;

	if (os_interruption()) {
		error_format(attempt->error, "interrupted");
		return BOOT_ABORTED;
	}
	if (attempt->is_hopeless)
		return BOOT_ABORTED;
	if (!list_other_running(&attempt->guard->journal.distributions, &running, &cause)) {
		*attempt->error = cause;
		return BOOT_ABORTED;
	}
	if (running.count) {
		AUTO_FREE char *names = list_join(&running, ", ");

		error_format(attempt->error, "%s started meanwhile", names);
		return BOOT_DISCARDED;
	}
	return measured ? BOOT_CHECKED : BOOT_FAILED;
}

static enum boot_end make_attempt(struct attempt *attempt)
{
	if (!get_ready(attempt))
		return BOOT_ABORTED;

	bool measured = start_guest(attempt) && check_guest(attempt) && run_suite(attempt) &&
			measure_from_windows(attempt);
	enum boot_end end = judge(attempt, measured);

	if (end == BOOT_CHECKED)
		record_host(attempt);
	return end;
}

enum boot_end session_boot(void *opened, struct boot *boot)
{
	struct session *session = opened;
	struct attempt attempt = {
		.session = session,
		.guard = &session->guard,
		.setup = setup_of(session, boot->variant),
		.boot = boot,
		.error = &boot->error,
		.distribution = session->distributions[boot->variant->wsl_version - 1],
		.call = {.console = &boot->console,
			 .deadline_seconds = session->plan->deadline_seconds},
	};
	enum boot_end end = make_attempt(&attempt);

	if (end != BOOT_CHECKED) {
		result_free(boot->result);
		boot->result = NULL;
	}
	wsl_call_free(&attempt.call);
	list_free(&attempt.stopped);
	list_free(&attempt.warnings);
	return end;
}
