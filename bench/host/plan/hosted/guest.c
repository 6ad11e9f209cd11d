#include "host/plan/hosted/guest.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "build_config.h"
#include "guest/system/environment.h"
#include "host/plan/store.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/system.h"

#define EXCHANGE_IN_GUEST "/mnt/guestbench"
#define RESULTS_NAME "results"
#define TOOL_DEADLINE_SECONDS 600
#define STATUS_CASE_FAILED 1
#define STATUS_BAD_INPUT 2

static bool check_dirs(const struct request *request, struct error *error)
{
	for (size_t i = 0; i < request->dir_paths.count; i++)
		if (os_path_kind(request->dir_paths.items[i]) != PATH_DIR)
			return error_set(error, "--dir %s=%s: no such directory",
					 request->dir_labels.items[i], request->dir_paths.items[i]);
	return true;
}

bool guest_check_plan(const struct plan *plan, const char *honoured, unsigned cpus_available,
		      struct error *error)
{
	for (size_t i = 0; i < plan->variant_count; i++) {
		const struct variant *variant = &plan->variants[i];
		struct resources resources;

		if (!wslconfig_resources(&variant->settings, honoured, &resources, error) ||
		    !check_dirs(&variant->request, error))
			return false;
		/* A small host still gets the plain run, with a warning in its result. */
		if (resources.cpus > cpus_available &&
		    (resources.cpus != CONFIG_CPUS || plan->variant_count > 1))
			return error_set(error,
					 "%s needs %u CPUs, and %u can be used here; ask for fewer "
					 "with --set wsl2.processors=%u",
					 variant->name, resources.cpus, cpus_available,
					 cpus_available);
	}
	return true;
}

struct resources guest_resources(const struct variant *variant)
{
	struct resources resources = {0};

	wslconfig_resources(&variant->settings, NULL, &resources, NULL);
	return resources;
}

double guest_deadline(const struct plan *plan)
{
	return plan->deadline_seconds > 0 ? plan->deadline_seconds : GUEST_DEADLINE_SECONDS;
}

/* Open to all, since an engine may map the guest's root to any user. The workspace stays private.
 */
static bool make_open_dir(const char *path, struct error *error)
{
	return os_remove(path, error) && os_make_dirs(path, error) &&
	       (chmod(path, 0777) == 0 || error_set(error, "%s: %s", path, strerror(errno)));
}

static void bind_dir(struct guest *guest, const char *on_host, const char *in_guest)
{
	AUTO_FREE char *absolute = os_absolute_path(on_host);

	list_add(&guest->host_paths, absolute);
	list_add(&guest->guest_paths, in_guest);
}

static void pass_dir(struct guest *guest, const char *label, const char *path)
{
	AUTO_FREE char *in_guest = text_equal(label, "host")
					   ? xstrdup("/mnt/host")
					   : xformat("/mnt/dir%zu", guest->host_paths.count);

	bind_dir(guest, path, in_guest);
	list_add(&guest->init_arguments, "--dir");
	list_addf(&guest->init_arguments, "%s=%s", label, in_guest);
}

/* Each keeps its file's name, which may name the workload. */
static bool pass_workload(struct guest *guest, size_t index, const char *path, struct error *error)
{
	AUTO_FREE char *dir = xformat("%s/%zu", guest->exchange, index);
	AUTO_FREE char *copy = path_join(dir, path_name(path));

	list_add(&guest->init_arguments, "--workload");
	list_addf(&guest->init_arguments, EXCHANGE_IN_GUEST "/%zu/%s", index, path_name(path));
	return make_open_dir(dir, error) && os_copy_file(path, copy, error);
}

bool guest_prepare(struct guest *guest, const struct variant *variant, const char *workspace,
		   struct error *error)
{
	const struct request *request = &variant->request;
	AUTO_FREE char *host = path_join(workspace, "host");

	*guest = (struct guest){.exchange = path_join(workspace, "exchange")};

	AUTO_FREE char *results = path_join(guest->exchange, RESULTS_NAME);

	if (!make_open_dir(guest->exchange, error) || !make_open_dir(results, error) ||
	    !make_open_dir(host, error))
		return false;
	bind_dir(guest, guest->exchange, EXCHANGE_IN_GUEST);
	list_add_many(&guest->init_arguments, "--out", EXCHANGE_IN_GUEST "/" RESULTS_NAME,
		      "--expect-cpus", NULL);
	list_addf(&guest->init_arguments, "%u", guest_resources(variant).cpus);
	request_to_arguments(request, &guest->init_arguments);
	if (!request_dir(request, "host"))
		pass_dir(guest, "host", host);
	for (size_t i = 0; i < request->dir_labels.count; i++)
		pass_dir(guest, request->dir_labels.items[i], request->dir_paths.items[i]);
	for (size_t i = 0; i < request->workload_files.count; i++)
		if (!pass_workload(guest, i, request->workload_files.items[i], error))
			return false;
	return true;
}

/* Standard output is the guest's own table, which the launcher prints anew from the result. */
void guest_show_progress(void *context, enum process_stream stream, const char *bytes,
			 size_t length)
{
	(void)context;
	if (stream == STREAM_ERRORS)
		fwrite(bytes, 1, length, stderr);
}

static bool judge(const struct process_outcome *outcome, const struct result *result,
		  struct error *error)
{
	if (outcome->end == PROCESS_TIMED_OUT)
		return error_set(error, "it was stopped at its deadline; --deadline allows more");
	if (!result)
		return error_set(error, "%s, and ended with status %d", error->message,
				 outcome->status);
	if (result->partial)
		return error_set(error, "the suite was cut short, with status %d", outcome->status);
	return outcome->status <= STATUS_CASE_FAILED || os_interruption() ||
	       error_set(error, "it ended with status %d", outcome->status);
}

void copy_machine_id(struct result *result)
{
	struct result *host = result_new();

	environment_record(host);
	result_set_fact(result, "machine.id", result_fact(host, "machine.id"));
	result_free(host);
}

enum boot_end guest_collect(const struct guest *guest, const struct process_outcome *outcome,
			    struct boot *boot)
{
	AUTO_FREE char *results = path_join(guest->exchange, RESULTS_NAME);

	buffer_add(&boot->console, buffer_text(&outcome->errors));
	buffer_add(&boot->console, buffer_text(&outcome->output));
	boot->result = store_fetch_result(results, &boot->error);
	if (boot->result)
		copy_machine_id(boot->result);
	if (!boot->result && outcome->end == PROCESS_EXITED &&
	    outcome->status == STATUS_BAD_INPUT) {
		boot->bad_input = true;
		error_format(&boot->error, "nothing was measured: the suite refused its options");
		return BOOT_ABORTED;
	}
	return judge(outcome, boot->result, &boot->error) ? BOOT_CHECKED : BOOT_FAILED;
}

void guest_free(struct guest *guest)
{
	free(guest->exchange);
	list_free(&guest->host_paths);
	list_free(&guest->guest_paths);
	list_free(&guest->init_arguments);
}

bool run_tool(const struct string_list *words, bool uninterruptible, char **output,
	      struct error *error)
{
	struct process process = {.arguments = words->items,
				  .uninterruptible = uninterruptible,
				  .deadline_seconds = TOOL_DEADLINE_SECONDS,
				  .grace_seconds = 2};
	AUTO_OUTCOME outcome = {0};

	if (!os_run(&process, &outcome, error))
		return false;
	if (outcome.end != PROCESS_EXITED)
		return error_set(error, "%s did not finish", words->items[0]);
	if (outcome.status != 0 && outcome.errors.length)
		return error_set(error, "%.400s", text_trim(outcome.errors.data));
	if (outcome.status != 0)
		return error_set(error, "%s ended with status %d", words->items[0], outcome.status);
	if (output)
		*output = buffer_take(&outcome.output);
	return true;
}
