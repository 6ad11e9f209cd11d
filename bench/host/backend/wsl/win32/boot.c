/* One boot: a fresh VM with the variant's settings, the proof of that, and Windows' own metrics. */
#include <string.h>

#include "host/backend/wsl/win32/session.h"
#include "lib/base/privacy.h"
#include "lib/base/text.h"
#include "lib/os/system.h"
#include "lib/os/win32/win32.h"

#define SUITE_DEADLINE_SECONDS 7200.0
#define MIB (1024.0 * 1024.0)

static bool abort_boot(struct boot *boot)
{
	boot->end = BOOT_ABORTED;
	return false;
}

static bool call_wsl(struct session *session, struct boot *boot, const char *line)
{
	bool ran = wsl_run(&session->call, line, &boot->error);

	wsl_collect_warnings(session->call.errors, &session->found.warnings);
	return session->call.is_fatal ? abort_boot(boot) : ran;
}

static bool ask_guest(struct session *session, struct boot *boot, struct probe *probe)
{
	AUTO_LIST command = {0};

	list_add_many(&command, "/bin/sh", "-c", PROBE_SCRIPT, NULL);

	AUTO_FREE char *line = wsl_exec_line(session->distribution, &command);

	return call_wsl(session, boot, line) &&
	       (probe_parse(session->call.output, probe) ||
		error_set(&boot->error, "the guest does not say what it is. Give --image an "
					"image of guestbench's own"));
}

static char *import(struct session *session, struct boot *boot)
{
	return guard_import(&session->guard, &session->call, session->image,
			    boot->variant->wsl_version, &boot->error);
}

static bool get_ready(struct session *session, struct boot *boot)
{
	char **name = &session->distributions[boot->variant->wsl_version - 1];
	AUTO_LIST running = {0};

	if (!*name && guard_ask(&session->guard, &running, &boot->error))
		*name = import(session, boot);
	session->distribution = *name;
	/* An import takes time, in which another distribution may start. */
	return (*name && guard_ask(&session->guard, &session->found.stopped, &boot->error)) ||
	       abort_boot(boot);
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

static bool cold_start(struct session *session, struct boot *boot)
{
	if (!guard_shut_down(&session->guard, &session->call, &boot->error))
		return false;

	AUTO_PROCESSES before = host_processes();

	if (!ask_guest(session, boot, &session->found.probe))
		return false;
	session->found.cold_start_seconds = session->call.seconds;
	session->found.host_memory_bytes = new_vm_memory(&before);
	return true;
}

/* WSL reads .wslconfig only as the VM starts, so the user's is back before the suite runs. */
static bool with_variants_config(struct session *session, struct boot *boot,
				 bool (*step)(struct session *session, struct boot *boot))
{
	struct guard *guard = &session->guard;
	const char *text = session->setup->config_text;
	bool swapped =
		!text || config_swap_in(guard->config_path, text, &guard->journal, &boot->error);
	bool done = swapped && step(session, boot);
	bool is_back = config_put_back(guard->config_path, &guard->journal, &boot->error);

	return swapped && is_back ? done : abort_boot(boot);
}

static bool place_bind(struct session *session, struct boot *boot, struct bind *bind)
{
	free(bind->guest_path);
	if (is_guests_own(bind->host_path)) {
		bind->guest_path = xstrdup(bind->host_path);
		return true;
	}
	bind->guest_path = guest_path_of("--dir", bind->host_path, &boot->error);
	return bind->guest_path &&
	       probe_check_drive(&session->found.probe, &session->setup->wanted,
				 bind->guest_path[strlen("/mnt/")], &boot->error);
}

bool start_guest(void *opened, struct boot *boot)
{
	struct session *session = opened;
	const struct probe *probe = &session->found.probe;
	const struct setup *setup = &session->setups[boot->variant - session->plan->variants];

	session->setup = setup;
	session->call = (struct wsl_call){.console = &boot->console,
					  .deadline_seconds = session->plan->deadline_seconds};

	bool started =
		get_ready(session, boot) && with_variants_config(session, boot, cold_start) &&
		proof_check_warnings(&session->found.warnings, &setup->wanted, &boot->error) &&
		probe_check(probe, &setup->wanted, &boot->error) &&
		boot_check_machine(boot,
				   (struct machine){(double)probe->cpus,
						    (double)probe->memory_bytes, probe->cmdline});

	for (size_t i = 0; started && i < boot->bind_count; i++)
		started = place_bind(session, boot, &boot->binds[i]);
	return started;
}

static void hear(void *boot, const char *text)
{
	boot_hear(boot, text, strlen(text));
}

bool run_suite(void *opened, struct boot *boot)
{
	struct session *session = opened;
	struct wsl_call *call = &session->call;
	AUTO_LIST command = {0};

	list_add(&command, "/sbin/init");
	list_extend(&command, &boot->arguments);

	AUTO_FREE char *line = wsl_exec_line(session->distribution, &command);

	if (call->deadline_seconds <= 0)
		call->deadline_seconds = SUITE_DEADLINE_SECONDS;
	call->on_errors = hear;
	call->context = boot;
	call_wsl(session, boot, line);
	call->deadline_seconds = session->plan->deadline_seconds;
	call->on_errors = NULL;
	session->found.suite_seconds = call->seconds;
	if (!call->exited || call->status == WSL_FAILURE_STATUS)
		return false;
	boot->status = call->status;
	return true;
}

static void add_no_figure(struct boot *boot, const char *name, const char *unit,
			  enum metric_status status, const char *reason)
{
	AUTO_FREE char *public_reason = without_user_names(reason);

	metric_abandon(result_add_metric(boot->result, name, unit, BETTER_LOWER), status,
		       public_reason);
}

static void add_start_metrics(const struct findings *found, struct boot *boot)
{
	boot_add_metric(boot, "boot/cold-start", "s", found->cold_start_seconds);
	if (boot->variant->wsl_version == 1)
		add_no_figure(boot, "boot/host-memory", "MiB", METRIC_SKIPPED, "WSL1 has no VM");
	else if (!found->host_memory_bytes)
		add_no_figure(boot, "boot/host-memory", "MiB", METRIC_SKIPPED,
			      "Windows does not show which process is the VM");
	else
		boot_add_metric(boot, "boot/host-memory", "MiB",
				(double)found->host_memory_bytes / MIB);
}

/* The restart's boot id also vouches for the VM that served the metrics before it. */
static bool measure_restart(struct session *session, struct boot *boot)
{
	AUTO_FREE char *line = xformat("--terminate %s", session->distribution);
	struct probe probe;

	if (!call_wsl(session, boot, line) || !ask_guest(session, boot, &probe))
		return false;
	boot_add_metric(boot, "boot/restart", "s", session->call.seconds);
	return boot->variant->wsl_version == 1 ||
	       text_equal(probe.boot_id, session->found.probe.boot_id) ||
	       error_set(&boot->error, "the VM stopped with the distribution");
}

/* A second copy, since the first import did not run in this boot's VM. */
static bool measure_import(struct session *session, struct boot *boot)
{
	AUTO_FREE char *name = import(session, boot);

	if (!name) {
		add_no_figure(boot, "boot/import", "s", METRIC_FAILED, boot->error.message);
		return !os_interruption();
	}
	boot_add_metric(boot, "boot/import", "s", session->call.seconds);
	/* If it stays, it stays in the journal too. */
	guard_unregister(&session->guard, name, NULL);
	return true;
}

static void record_host(const struct session *session, struct result *result)
{
	const struct findings *found = &session->found;
	AUTO_FREE char *stopped = list_join(&found->stopped, ", ");

	result_set_fact(result, "wsl.version", session->versions.of[COMPONENT_WSL]);
	result_set_fact(result, "windows.build", session->versions.of[COMPONENT_WINDOWS]);
	result_set_fact(result, "host.power", host_power_source());
	result_set_fact(result, "start.other_distributions", stopped);
	proof_compare_clocks(result, found->suite_seconds);
	if (text_equal(host_power_source(), "battery"))
		result_warn(result,
			    "the machine ran on its battery, which may slow its CPUs; plug it in");
	for (size_t i = 0; i < found->warnings.count; i++) {
		AUTO_FREE char *warning = without_user_names(found->warnings.items[i]);

		result_warn(result, "%s", warning);
	}
}

bool measure_from_windows(void *opened, struct boot *boot)
{
	struct session *session = opened;

	if (!proof_check_result(boot->result, &session->found.probe, &session->setup->wanted,
				&boot->error))
		return false;
	add_start_metrics(&session->found, boot);
	share_cases_measure(session->distribution, boot->request, boot->result);
	if (!measure_restart(session, boot) || !measure_import(session, boot))
		return false;
	record_host(session, boot->result);
	return true;
}

/* One that started first chose the VM's settings; one that started later shared its CPUs. */
bool end_boot(void *opened, struct boot *boot, bool passed)
{
	struct session *session = opened;
	AUTO_LIST running = {0};

	wsl_call_free(&session->call);
	list_free(&session->found.stopped);
	list_free(&session->found.warnings);
	if (os_interruption() || boot->end != BOOT_FAILED)
		return false;
	if (!guard_list_others(&session->guard, &running, &boot->error))
		return abort_boot(boot);
	if (!running.count)
		return passed;

	AUTO_FREE char *names = list_join(&running, ", ");

	boot->end = BOOT_DISCARDED;
	return error_set(&boot->error, "%s started meanwhile", names);
}
