/* The wsl back end: checks a plan, stages its files, and leaves the machine as it was. */
#include <string.h>

#include "host/backend/wsl/win32/session.h"
#include "host/wslconfig/config.h"
#include "lib/base/text.h"
#include "lib/base/unicode.h"
#include "lib/message.h"
#include "lib/os/file.h"
#include "lib/os/log.h"
#include "lib/os/system.h"
#include "lib/os/win32/win32.h"

#define SOME_NAME "guestbench-ID"

bool is_guests_own(const char *path)
{
	return path[0] == '/' && path[1] != '/';
}

char *guest_path_of(const char *role, const char *path, struct error *error)
{
	if (!guard_check_outside_wsl(role, path, error))
		return NULL;

	AUTO_FREE char *real = win32_real_path(path);
	char *guest_path = win32_is_on_fixed_drive(real) ? wsl_guest_path(real) : NULL;

	if (!guest_path)
		error_format(error, "%s: %s is not on a fixed drive, and WSL mounts no other", role,
			     real);
	return guest_path;
}

/* WSL cuts each letter of a path in .wslconfig to one byte. */
static bool suits_wsl(const char *real_path)
{
	for (const char *at = real_path; *at; at++)
		if ((unsigned char)*at > '~')
			return false;
	return win32_is_on_fixed_drive(real_path);
}

/* The same for each run of one user. */
static char *find_staging_dir(const char *profile, struct error *error)
{
	AUTO_FREE char *own = path_join(profile, "AppData\\Local\\" STAGING_NAME);
	AUTO_FREE char *real = win32_real_path(own);
	AUTO_FREE char *common = os_environment("ProgramData");

	if (!suits_wsl(real) && common) {
		struct hash user = hash_bytes(profile, strlen(profile));
		AUTO_FREE char *shared = xformat("%s\\" STAGING_NAME "-%.8s", common, user.hex);

		free(real);
		real = win32_real_path(shared);
	}
	if (suits_wsl(real))
		return xstrdup(real);
	error_format(error,
		     "WSL needs a local directory with an ASCII name, and neither your profile "
		     "nor %%ProgramData%% is one. Set ProgramData to such a directory");
	return NULL;
}

static bool check_out(const struct session *session, struct error *error)
{
	if (!guard_check_outside_wsl("--out", session->plan->out, error))
		return false;

	AUTO_FREE char *out = win32_real_path(session->plan->out);
	const char *rest = text_after_nocase(out, session->staging);

	return !rest || (*rest && *rest != '\\') ||
	       error_set(error, "--out is in %s, which guestbench removes when it ends",
			 session->staging);
}

/* The originals may be inside WSL, or have names that .wslconfig cannot hold. */
static bool stage(const struct session *session, const char **path, const char *copy,
		  struct error *error)
{
	if (!copy || session->plan->dry_run)
		return true;
	if (!os_copy_file(*path, copy, error))
		return false;
	*path = copy;
	return true;
}

static bool make_staging(struct session *session, struct error *error)
{
	const char *image = session->plan->image;

	session->staging = find_staging_dir(session->guard.profile, error);
	if (!session->staging || !check_out(session, error) ||
	    !wsl_read_versions(&session->versions, error))
		return false;
	session->engine = xformat("wsl %s", session->versions.of[COMPONENT_WSL]);
	session->image = path_join(session->staging, "image.tar.gz");
	return session->plan->dry_run ||
	       (guard_make_staging(&session->guard, session->staging, error) &&
		stage(session, &image, session->image, error));
}

/* wsl.exe inherits our environment, and hands on to the guest what WSLENV names. */
static void set_environment(void)
{
	AUTO_FREE char *users = os_environment("WSLENV");
	AUTO_FREE char *names = xformat(MESSAGES_VARIABLE ":%s", users ? users : "");
	AUTO_FREE wchar_t *wide = wide_text(names);

	SetEnvironmentVariableW(L"WSLENV", wide);
	SetEnvironmentVariableW(L"" MESSAGES_VARIABLE, L"1");
}

static bool close_session(void *opened, struct error *error)
{
	struct session *session = opened;
	/* Without a staging directory of this run's, nothing was changed. */
	bool undone =
		!session->image || session->plan->dry_run || guard_undo(&session->guard, error);

	host_keep_awake(false);
	guard_close(&session->guard);
	for (struct setup *setup = session->setups; setup < session->setups + VARIANT_LIMIT;
	     setup++) {
		free(setup->kernel);
		free(setup->modules);
		free(setup->config_text);
	}
	free(session->engine);
	free(session->staging);
	free(session->image);
	free(session->distributions[0]);
	free(session->distributions[1]);
	free(session);
	return undone;
}

static void *open_session(const struct plan *plan, struct error *error)
{
	struct session *session = xcalloc(1, sizeof(*session));
	struct error undoing;

	session->plan = plan;
	set_environment();
	if (guard_check_launcher(error) && guard_open(&session->guard, plan->yes, error) &&
	    (plan->dry_run || guard_lock_and_repair(&session->guard, error)) &&
	    make_staging(session, error))
		return session;
	if (!close_session(session, &undoing))
		log_error("%s", undoing.message);
	return NULL;
}

static bool check_dir(const char *label, const char *path, struct error *error)
{
	if (text_equal(label, SHARE_LABEL))
		return error_set(error, "--dir %s: that label is guestbench's own", label);
	if (is_guests_own(path))
		return true;

	AUTO_FREE char *guest_path = guest_path_of("--dir", path, error);

	return guest_path &&
	       (os_path_kind(path) == PATH_DIR ||
		error_set(error, "--dir %s=%s: there is no such directory", label, path));
}

static bool prepare_wsl1(struct variant *variant, struct error *error)
{
	if (variant->kernel || variant->modules || *variant->cmdline)
		return error_set(error,
				 "WSL1 has no Linux kernel, so --kernel, --modules and "
				 "--cmdline do nothing there. Give them to the other variants");
	if (variant->settings.count)
		log_warning("variant %s: WSL1 has no VM, so --set does not apply to it",
			    variant->name);
	variant->resources = (struct resources){0};
	return true;
}

static bool name_copies(struct setup *setup, const struct variant *variant, const char *staging,
			size_t number, struct error *error)
{
	if (variant->modules && !variant->kernel)
		return error_set(error, "WSL takes --modules only with --kernel");
	if (variant->modules && os_path_kind(variant->modules) != PATH_FILE)
		return error_set(error, "%s: WSL takes modules as one .vhdx or .vhd file",
				 variant->modules);
	/* Hyper-V tells the two formats by the ending. */
	if (variant->modules)
		setup->modules = xformat(
			"%s\\modules-%zu.%s", staging, number,
			text_equal_nocase(strrchr(variant->modules, '.'), ".vhd") ? "vhd" : "vhdx");
	if (!variant->kernel)
		return true;
	setup->kernel = xformat("%s\\kernel-%zu", staging, number);
	setup->wanted.kernel = &setup->banner;
	return kernel_banner_load(variant->kernel, &setup->banner, error);
}

static bool compose_config(struct setup *setup, const struct variant *variant, struct error *error)
{
	const struct wslconfig_changes changes = {setup->kernel, setup->modules, variant->cmdline,
						  &variant->settings};
	AUTO_WSLCONFIG config = {0};

	setup->config_text = wslconfig_compose(&changes, error);
	if (!setup->config_text)
		return false;
	wslconfig_parse(setup->config_text, strlen(setup->config_text), &config);
	setup->wanted.virtiofs = wslconfig_flag(&config, "wsl2.virtiofs", false);
	return true;
}

static bool prepare(void *opened, struct variant *variant, struct error *error)
{
	struct session *session = opened;
	const struct request *request = &variant->request;
	size_t index = (size_t)(variant - session->plan->variants);
	struct setup *setup = &session->setups[index];

	setup->wanted = (struct wanted_guest){.wsl_version = variant->wsl_version,
					      .settings = &variant->settings};
	if (!session->plan->dry_run)
		variant->files.image = session->image;
	for (size_t i = 0; i < request->dir_labels.count; i++)
		if (!check_dir(request->dir_labels.items[i], request->dir_paths.items[i], error))
			return false;
	if (variant->wsl_version == 1)
		return prepare_wsl1(variant, error);
	return name_copies(setup, variant, session->staging, index + 1, error) &&
	       compose_config(setup, variant, error) &&
	       stage(session, &variant->files.kernel, setup->kernel, error) &&
	       stage(session, &variant->files.modules, setup->modules, error);
}

/* After the copying, since reading from a distribution starts it. */
static bool begin(void *opened, struct error *error)
{
	struct session *session = opened;
	AUTO_LIST running = {0};

	host_keep_awake(true);
	return guard_ask(&session->guard, &running, error);
}

static const char *name_engine(void *opened, const struct variant *variant)
{
	(void)variant;
	return ((const struct session *)opened)->engine;
}

static const char *name_workspace(void *opened)
{
	return ((const struct session *)opened)->staging;
}

PRINTF_LIKE(1, 2) static void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *line = xvformat(format, arguments);
	va_end(arguments);

	AUTO_FREE char *printable = utf8_printable(line);

	puts(printable);
}

static void describe_others(const struct session *session)
{
	AUTO_LIST running = {0};
	struct error error;

	if (!guard_list_others(&session->guard, &running, &error)) {
		say("  stop here: %s", error.message);
		return;
	}

	AUTO_FREE char *names = list_join(&running, ", ");

	say("  %s other running distributions: now %s",
	    session->plan->yes ? "agree (--yes) to stop" : "ask before stopping",
	    running.count ? names : "none");
}

static void describe_config(const struct session *session, const struct setup *setup)
{
	AUTO_FREE char *text = xstrdup(setup->config_text);
	char *cursor = text;

	say("  set %s aside, and write in its place:", session->guard.config_path);
	for (const char *line; (line = text_next_line(&cursor));)
		if (*line && *line != '#')
			say("      %s", line);
}

static void describe_boot(const struct session *session, const struct variant *variant,
			  const struct setup *setup)
{
	AUTO_FREE char *dir = path_join(session->staging, SOME_NAME);
	AUTO_FREE char *import =
		wsl_import_line(SOME_NAME, dir, session->image, variant->wsl_version);

	say("Before the first boot of %s:", variant->name);
	if (setup->kernel)
		say("  copy %s to %s", variant->kernel, setup->kernel);
	if (setup->modules)
		say("  copy %s to %s", variant->modules, setup->modules);
	say("  wsl.exe %s", import);
	say("Each boot of %s:", variant->name);
	say("  look for other running distributions");
	if (setup->config_text)
		describe_config(session, setup);
	say("  wsl.exe " SHUTDOWN_LINE);
	say("  start " SOME_NAME ", and check what booted");
	if (setup->config_text)
		say("  put your .wslconfig back");
	say("  run /sbin/init there");
	say("  time files in \\\\" SHARE_LABEL "\\" SOME_NAME);
	say("  wsl.exe --terminate " SOME_NAME ", and time its restart");
	say("  time one more import, and unregister it");
	say("  look again, and discard the boot if another distribution has started");
}

static void describe(void *opened)
{
	const struct session *session = opened;

	say("First:");
	if (guard_finds_traces(&session->guard))
		say("  undo what an earlier guestbench left, or stop if it is still at work");
	say("  note each change in %s before making it", session->guard.journal.path);
	say("  copy %s to %s", session->plan->image, session->image);
	describe_others(session);
	for (size_t i = 0; i < session->plan->variant_count; i++)
		describe_boot(session, &session->plan->variants[i], &session->setups[i]);
	say("Last:");
	say("  wsl.exe " SHUTDOWN_LINE);
	say("  wsl.exe --unregister, for each distribution imported above");
	say("  remove %s", session->staging);
}

BACKEND(.name = "wsl",
	.metrics = "boot/memory-used boot/cold-start boot/host-memory boot/restart "
		   "boot/import " SHARE_METRICS,
	.open = open_session, .prepare = prepare, .engine = name_engine, .describe = describe,
	.begin = begin, .workspace = name_workspace, .start = start_guest, .run = run_suite,
	.measure = measure_from_windows, .stop = end_boot, .close = close_session)
