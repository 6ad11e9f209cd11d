/* `boot --on sandbox`: the image's init as PID 1 in namespaces, on the host's own kernel. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host/backend/sandbox/bubblewrap.h"
#include "host/plan/hosted/cpus.h"
#include "host/plan/hosted/guest.h"
#include "host/plan/hosted/workspace.h"
#include "lib/os/system.h"

struct sandbox {
	const struct plan *plan;
	struct workspace workspace;
	struct bubblewrap bubblewrap;
	char *host_kernel;
};

/* bubblewrap passes no signal on, so a request to stop goes to init itself. */
struct stopper {
	const char *info_path;
	double deadline;
	double asked_at; /* 0 until then */
};

static bool unpack(struct sandbox *sandbox, struct error *error)
{
	const char *image = sandbox->plan->image;
	const char *root = sandbox->bubblewrap.root = path_join(sandbox->workspace.path, "root");
	AUTO_FREE char *absolute = os_absolute_path(image);
	AUTO_FREE char *manifest = path_join(root, "etc/guestbench/manifest");
	AUTO_LIST words = {0};

	list_add_many(&words, "tar", "-xpf", absolute, "--no-same-owner", "-C", root, NULL);
	if (!os_make_dirs(root, error))
		return false;
	if (!run_tool(&words, false, NULL, error))
		return error_set(error, "--image %s: cannot unpack it: %s", image, error->message);
	return os_path_kind(manifest) == PATH_FILE ||
	       error_set(error,
			 "--image %s: not a guestbench tarball: it has no "
			 "etc/guestbench/manifest",
			 image);
}

static bool close_sandbox(void *session, struct error *error)
{
	struct sandbox *sandbox = session;
	bool removed = workspace_remove(&sandbox->workspace, error);

	free(sandbox->bubblewrap.root);
	free(sandbox->host_kernel);
	free(sandbox);
	return removed;
}

static void *open_sandbox(const struct plan *plan, struct error *error)
{
	struct sandbox *sandbox = xcalloc(1, sizeof(*sandbox));
	struct utsname host = {0};
	cpu_set_t all;

	uname(&host);
	sandbox->plan = plan;
	sandbox->host_kernel = xformat("%s %s", host.release, host.version);
	if (guest_check_plan(plan, "wsl2.processors", cpus_choose(CPU_SETSIZE, &all), error) &&
	    workspace_make(&sandbox->workspace, "sandbox", NULL, NULL, error) &&
	    unpack(sandbox, error) && bubblewrap_try(&sandbox->bubblewrap, error))
		return sandbox;
	close_sandbox(sandbox, NULL);
	return NULL;
}

static const char *sandbox_engine(void *session, const struct variant *variant)
{
	const struct sandbox *sandbox = session;

	(void)variant;
	return sandbox->host_kernel;
}

static void describe_sandbox(void *session)
{
	const struct sandbox *sandbox = session;

	puts("The image is unpacked into a temporary directory, which is removed at the end.");
	for (size_t i = 0; i < sandbox->plan->variant_count; i++) {
		const struct variant *variant = &sandbox->plan->variants[i];
		cpu_set_t cpus;

		cpus_choose(guest_resources(variant).cpus, &cpus);

		AUTO_FREE char *list = cpus_as_list(&cpus);

		printf("%s: /sbin/init under bubblewrap, on CPUs %s\n", variant->name, list);
	}
}

static pid_t init_process(const char *info_path)
{
	json_auto_t *info = json_load_file(info_path, 0, NULL);

	return (pid_t)json_integer_value(json_object_get(info, "child-pid"));
}

static bool ask_init_to_stop(const struct stopper *stopper)
{
	pid_t init = init_process(stopper->info_path);

	return init > 1 && kill(init, SIGTERM) == 0;
}

static bool keep_going(void *context)
{
	struct stopper *stopper = context;
	double now = os_seconds();

	if (stopper->asked_at > 0)
		return now - stopper->asked_at < GUEST_GRACE_SECONDS;
	if (!os_interruption() && now < stopper->deadline)
		return true;
	stopper->asked_at = now;
	return ask_init_to_stop(stopper);
}

static void add_command(const struct sandbox *sandbox, const struct guest *guest, int info,
			struct string_list *words)
{
	bubblewrap_add_command(&sandbox->bubblewrap, words);
	for (size_t i = 0; i < guest->host_paths.count; i++)
		list_add_many(words, "--bind", guest->host_paths.items[i],
			      guest->guest_paths.items[i], NULL);
	list_add(words, "--info-fd");
	list_addf(words, "%d", info);
	list_add(words, "/sbin/init");
	list_extend(words, &guest->init_arguments);
}

static bool launch(const struct sandbox *sandbox, const struct guest *guest, struct boot *boot,
		   struct process_outcome *outcome)
{
	AUTO_FREE char *info_path = path_join(sandbox->workspace.path, "info");
	int info = open(info_path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct stopper stopper = {.info_path = info_path,
				  .deadline = os_seconds() + guest_deadline(sandbox->plan)};
	AUTO_LIST words = {0};

	if (info < 0)
		return error_set(&boot->error, "%s: %s", info_path, strerror(errno));
	add_command(sandbox, guest, info, &words);

	/* On a terminal, the suite draws its own bar. */
	struct process process = {.arguments = words.items,
				  .share_errors = os_is_terminal(stderr),
				  .uninterruptible = true,
				  .on_output = guest_show_progress,
				  .on_tick = keep_going,
				  .context = &stopper};
	bool ran = cpus_run(&process, guest_resources(boot->variant).cpus, outcome, &boot->error);

	close(info);
	if (stopper.asked_at > 0)
		outcome->end = os_interruption() ? PROCESS_INTERRUPTED : PROCESS_TIMED_OUT;
	return ran;
}

static enum boot_end boot_sandbox(void *session, struct boot *boot)
{
	const struct sandbox *sandbox = session;
	AUTO_OUTCOME outcome = {0};
	AUTO_GUEST guest = {0};

	if (!guest_prepare(&guest, boot->variant, sandbox->workspace.path, &boot->error) ||
	    !launch(sandbox, &guest, boot, &outcome))
		return BOOT_ABORTED;
	return guest_collect(&guest, &outcome, boot);
}

BACKEND(.name = "sandbox", .options = "--set", .open = open_sandbox, .engine = sandbox_engine,
	.describe = describe_sandbox, .boot = boot_sandbox, .close = close_sandbox)
