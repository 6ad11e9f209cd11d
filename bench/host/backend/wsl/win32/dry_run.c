/* What --dry-run prints. */
#include "host/backend/wsl/win32/session.h"
#include "host/backend/wsl/win32/share_cases.h"
#include "host/backend/wsl/wsl_text.h"
#include "lib/base/text.h"
#include "lib/base/unicode.h"
#include "lib/os/file.h"

#define SOME_NAME "guestbench-ID"

PRINTF_LIKE(1, 2) static void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *line = xvformat(format, arguments);
	va_end(arguments);

	AUTO_FREE char *printable = utf8_printable(line);

	puts(printable);
}

static void describe_copies(const struct session *session)
{
	say("  copy %s to %s", session->plan->image, session->image);
	for (size_t i = 0; i < session->plan->variant_count; i++) {
		const struct setup *setup = &session->setups[i];

		if (setup->kernel)
			say("  copy %s to %s", setup->variant->kernel, setup->kernel);
		if (setup->modules)
			say("  copy %s to %s", setup->variant->modules, setup->modules);
	}
}

static void describe_others(const struct session *session)
{
	AUTO_LIST running = {0};
	struct error error;

	if (!list_other_running(&session->guard.journal.distributions, &running, &error)) {
		say("  stop here: %s", error.message);
		return;
	}

	AUTO_FREE char *names = list_join(&running, ", ");

	say("  %s other running distributions: now %s",
	    session->plan->yes ? "agree (--yes) to stop" : "ask before stopping",
	    running.count ? names : "none");
}

static void describe_imports(const struct session *session)
{
	bool described[2] = {false, false};

	for (size_t i = 0; i < session->plan->variant_count; i++) {
		unsigned version = session->plan->variants[i].wsl_version;
		AUTO_FREE char *name = xformat(SOME_NAME "-wsl%u", version);
		AUTO_FREE char *dir = path_join(session->staging, name);
		AUTO_FREE char *line = wsl_import_line(name, dir, session->image, version);

		if (!described[version - 1])
			say("  wsl.exe %s", line);
		described[version - 1] = true;
	}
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

static void describe_boot(const struct session *session, const struct setup *setup)
{
	AUTO_FREE char *name = xformat(SOME_NAME "-wsl%u", setup->variant->wsl_version);
	AUTO_FREE char *suite = wsl_exec_line(name, &setup->suite_command);

	say("Each boot of %s:", setup->variant->name);
	say("  look for other running distributions");
	if (setup->config_text)
		describe_config(session, setup);
	say("  wsl.exe " SHUTDOWN_LINE);
	say("  start %s, and check what booted", name);
	if (setup->config_text)
		say("  put your .wslconfig back");
	say("  wsl.exe %s", suite);
	say("  time files in \\\\" SHARE_LABEL "\\%s", name);
	say("  wsl.exe --terminate %s, and time its restart", name);
	say("  time one more import, and unregister it");
	say("  look again, and discard the boot if another distribution has started");
}

void session_describe(void *opened)
{
	const struct session *session = opened;

	say("First:");
	if (guard_finds_traces(&session->guard))
		say("  undo what an earlier guestbench left, or stop if it is still at work");
	say("  note each change in %s before making it", session->guard.journal.path);
	describe_copies(session);
	describe_others(session);
	describe_imports(session);
	for (size_t i = 0; i < session->plan->variant_count; i++)
		describe_boot(session, &session->setups[i]);
	say("Last:");
	say("  wsl.exe " SHUTDOWN_LINE);
	say("  wsl.exe --unregister, for each distribution imported above");
	say("  remove %s", session->staging);
}
