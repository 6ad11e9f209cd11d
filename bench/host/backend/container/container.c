/* `boot --on container`: the image under Podman or Docker, with the fixed CPUs and memory. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/utsname.h>

#include "host/backend/container/engine.h"
#include "host/plan/hosted/cpus.h"
#include "host/plan/hosted/guest.h"
#include "host/plan/hosted/workspace.h"
#include "lib/base/text.h"
#include "lib/os/log.h"

/* Both engines end with this status when the fault is theirs, not the program's. */
#define STATUS_ENGINE_FAILED 125
#define TASK_LIMIT "32768"
/* The kernel rounds a limit down to whole pages. */
#define LARGEST_PAGE_BYTES 65536

struct launcher {
	const struct plan *plan;
	struct engine engine;
	struct workspace workspace;
	char *identity;
	char *image; /* NULL until the first boot */
};

/* The container and the image have the scratch directory's name, so a later launcher can sweep
 * them.
 */
static char *image_tag(const char *name)
{
	return xformat("localhost/%s:boot", name);
}

static bool remove_all(const struct engine *engine, const char *name, struct error *error)
{
	AUTO_FREE char *tag = image_tag(name);

	return engine_remove_container(engine, name, error) &&
	       engine_remove_image(engine, tag, error);
}

static void sweep(void *engine, const char *name)
{
	struct error error;

	if (!remove_all(engine, name, &error))
		log_warning("%s", error.message);
}

static bool close_container(void *session, struct error *error)
{
	struct launcher *launcher = session;
	const char *path = launcher->workspace.path;
	bool removed = !path || remove_all(&launcher->engine, path_name(path), error);

	removed &= workspace_remove(&launcher->workspace, error);
	engine_free(&launcher->engine);
	free(launcher->identity);
	free(launcher->image);
	free(launcher);
	return removed;
}

static bool shares_our_kernel(const struct engine *engine)
{
	struct utsname host;

	return uname(&host) == 0 && text_equal(host.release, engine->kernel);
}

static unsigned choose_cpus(const struct engine *engine, unsigned count, cpu_set_t *chosen)
{
	if (shares_our_kernel(engine))
		return cpus_choose(count, chosen);
	CPU_ZERO(chosen);
	for (size_t cpu = 0; cpu < count && cpu < engine->cpus && cpu < CPU_SETSIZE; cpu++)
		CPU_SET(cpu, chosen);
	return (unsigned)CPU_COUNT(chosen);
}

static bool can_bind(const char *path, struct error *error)
{
	AUTO_FREE char *absolute = os_absolute_path(path);

	return !strchr(absolute, ':') ||
	       error_set(error, "%s: a container cannot bind a path with a colon in it", absolute);
}

static bool check_plan(const struct plan *plan, const struct engine *engine, struct error *error)
{
	cpu_set_t all;

	for (size_t i = 0; i < plan->variant_count; i++) {
		const struct string_list *paths = &plan->variants[i].request.dir_paths;

		for (size_t dir = 0; dir < paths->count; dir++)
			if (!can_bind(paths->items[dir], error))
				return false;
	}
	return guest_check_plan(plan, RESOURCE_KEYS, choose_cpus(engine, CPU_SETSIZE, &all), error);
}

static bool make_scratch(struct launcher *launcher, struct error *error)
{
	struct engine *engine = &launcher->engine;

	return workspace_make(&launcher->workspace, engine->kind, sweep, engine, error) &&
	       can_bind(launcher->workspace.path, error);
}

static void *open_container(const struct plan *plan, struct error *error)
{
	struct launcher *launcher = xcalloc(1, sizeof(*launcher));
	struct engine *engine = &launcher->engine;

	launcher->plan = plan;
	if (!engine_find(engine, plan->engine, error) || !check_plan(plan, engine, error) ||
	    (!plan->dry_run && !make_scratch(launcher, error))) {
		close_container(launcher, NULL);
		return NULL;
	}
	launcher->identity = xformat("%s %s on %s, CPUs %s", engine->kind, engine->version,
				     engine->kernel, engine->pins_cpus ? "pinned" : "rationed");
	return launcher;
}

static const char *container_engine(void *session, const struct variant *variant)
{
	const struct launcher *launcher = session;

	(void)variant;
	return launcher->identity;
}

/* As in a VM: no swap, and half of the memory for a /dev/shm in which programs can run. */
static void add_limits(const struct engine *engine, const struct variant *variant,
		       struct string_list *words)
{
	struct resources resources = guest_resources(variant);
	cpu_set_t cpus;
	unsigned count = choose_cpus(engine, resources.cpus, &cpus);
	AUTO_FREE char *list = cpus_as_list(&cpus);

	if (engine->pins_cpus)
		list_addf(words, "--cpuset-cpus=%s", list);
	else
		list_addf(words, "--cpus=%u", count);
	list_addf(words, "--memory=%" PRIu64, resources.memory_bytes);
	list_addf(words, "--memory-swap=%" PRIu64, resources.memory_bytes);
	list_addf(words, "--tmpfs=/dev/shm:rw,exec,mode=1777,size=%" PRIu64,
		  resources.memory_bytes / 2);
	list_add_many(words, "--pids-limit=" TASK_LIMIT, "--network=none", NULL);
}

static void describe_container(void *session)
{
	const struct launcher *launcher = session;

	printf("Engine: %s\n", launcher->identity);
	for (size_t i = 0; i < launcher->plan->variant_count; i++) {
		AUTO_LIST words = {0};

		add_limits(&launcher->engine, &launcher->plan->variants[i], &words);

		AUTO_FREE char *limits = list_join(&words, " ");

		printf("%s: %s run --rm %s\n", launcher->plan->variants[i].name,
		       launcher->engine.kind, limits);
	}
}

static void add_command(const struct launcher *launcher, const struct variant *variant,
			const struct guest *guest, struct string_list *words)
{
	list_add_many(words, launcher->engine.program, "run", "--rm", "--pull=never", "--name",
		      path_name(launcher->workspace.path), "--entrypoint=/sbin/init", NULL);
	/* The alternative under SELinux is to relabel the user's directories for good. */
	list_add(words, "--security-opt=label=disable");
	list_addf(words, "--env=container=%s", launcher->engine.kind);
	add_limits(&launcher->engine, variant, words);
	for (size_t i = 0; i < guest->host_paths.count; i++)
		list_addf(words, "--volume=%s:%s", guest->host_paths.items[i],
			  guest->guest_paths.items[i]);
	list_add(words, launcher->image);
	list_extend(words, &guest->init_arguments);
}

/* An engine that cannot apply a limit only warns, and runs without it. */
static bool check_limits(const struct result *result, struct resources wanted, struct error *error)
{
	double cpus = result_fact_number(result, "cpu.count");
	double ration = result_fact_number(result, "cgroup.cpus");
	double bytes = result_fact_number(result, "cgroup.memory_bytes");
	const char *missed = NULL;

	if ((ration > 0 && ration < cpus ? ration : cpus) > wanted.cpus)
		missed = "CPUs";
	else if (fabs(bytes - (double)wanted.memory_bytes) >= LARGEST_PAGE_BYTES)
		missed = "memory";
	return !missed ||
	       error_set(error,
			 "the engine did not fix the container's %s. Without root, that takes "
			 "cgroup v2 with the cpu and memory controllers delegated; use sudo, or "
			 "--on sandbox",
			 missed);
}

static enum boot_end run_container(const struct launcher *launcher, const struct guest *guest,
				   struct boot *boot)
{
	const char *name = path_name(launcher->workspace.path);
	AUTO_OUTCOME outcome = {0};
	AUTO_LIST words = {0};

	add_command(launcher, boot->variant, guest, &words);

	/* The engine's program passes SIGTERM on to init. */
	struct process process = {.arguments = words.items,
				  .deadline_seconds = guest_deadline(launcher->plan),
				  .grace_seconds = GUEST_GRACE_SECONDS,
				  .on_output = guest_show_progress};

	/* Rootless Podman may be unable to pin, but its container inherits our CPUs. */
	if (!cpus_run(&process, guest_resources(boot->variant).cpus, &outcome, &boot->error))
		return BOOT_ABORTED;
	if (outcome.status != 0 && !engine_remove_container(&launcher->engine, name, &boot->error))
		return BOOT_ABORTED;

	enum boot_end end = guest_collect(guest, &outcome, boot);

	if (outcome.status != STATUS_ENGINE_FAILED)
		return end;
	error_format(&boot->error, "%s could not run the container", launcher->engine.program);
	return BOOT_ABORTED;
}

static enum boot_end boot_container(void *session, struct boot *boot)
{
	struct launcher *launcher = session;
	AUTO_FREE char *tag = image_tag(path_name(launcher->workspace.path));
	AUTO_GUEST guest = {0};

	if (!launcher->image)
		launcher->image = engine_add_image(&launcher->engine, launcher->plan->image, tag,
						   &boot->error);
	boot->bad_input = !launcher->image;
	if (!launcher->image ||
	    !guest_prepare(&guest, boot->variant, launcher->workspace.path, &boot->error))
		return BOOT_ABORTED;

	enum boot_end end = run_container(launcher, &guest, boot);

	if (end != BOOT_CHECKED)
		return end;
	result_set_fact(boot->result, "host.engine_version", launcher->engine.version);
	return check_limits(boot->result, guest_resources(boot->variant), &boot->error)
		       ? BOOT_CHECKED
		       : BOOT_ABORTED;
}

BACKEND(.name = "container", .options = "--set --engine", .open = open_container,
	.engine = container_engine, .describe = describe_container, .boot = boot_container,
	.close = close_container)
