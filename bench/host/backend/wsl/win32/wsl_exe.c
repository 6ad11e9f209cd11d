#include "host/backend/wsl/win32/wsl_exe.h"

#include <string.h>

#include "host/backend/wsl/wsl_text.h"
#include "lib/base/text.h"
#include "lib/os/command_line.h"
#include "lib/os/file.h"
#include "lib/os/system.h"
#include "lib/os/win32/win32.h"

#define USUAL_DEADLINE_SECONDS 300.0
#define PLACEHOLDER_SECONDS 5.0
/* Room for over a thousand distributions. */
#define LIST_BYTE_LIMIT (64U << 10)

/* By its full path: a wsl.exe in the working directory is not to be trusted with a shutdown. */
static char *program_path(void)
{
	AUTO_FREE char *dir = win32_system_dir();

	return path_join(dir, "wsl.exe");
}

static void pass_whole_lines(void *context, enum process_stream stream, const char *bytes,
			     size_t length)
{
	struct wsl_call *call = context;

	if (stream != STREAM_ERRORS)
		return;
	buffer_append(&call->open_line, bytes, length);
	if (bytes[length - 1] != '\n')
		return;

	AUTO_FREE char *text = wsl_decode(call->open_line.data, call->open_line.length);

	call->is_unwanted |= !call->on_errors(call->context, text);
	buffer_free(&call->open_line);
}

static bool is_wanted(void *context)
{
	return !((const struct wsl_call *)context)->is_unwanted;
}

static bool explain(struct wsl_call *call, enum process_end end, struct error *error)
{
	if (end == PROCESS_INTERRUPTED)
		return error_set(error, "interrupted");
	if (end == PROCESS_TIMED_OUT)
		return error_set(error,
				 "WSL did not finish in %.0f s. If it is only slow, raise "
				 "--deadline; if it hangs, check the kernel and its arguments",
				 call->seconds);
	if (call->status == WSL_FAILURE_STATUS) {
		call->is_fatal =
			wsl_explain_failure(*call->output ? call->output : call->errors, error);
		return false;
	}
	return error_set(error,
			 "the guest ended with status %d, as it does when the VM crashes or is "
			 "shut down. Check the kernel and its arguments",
			 call->status);
}

bool wsl_run(struct wsl_call *call, const char *line, struct error *error)
{
	AUTO_FREE char *program = program_path();
	AUTO_BUFFER whole = {0};
	AUTO_OUTCOME outcome = {0};

	command_line_add(&whole, program);
	buffer_printf(&whole, " %s", line);

	const struct process process = {
		.arguments = (char *const[]){program, NULL},
		.command_line = whole.data,
		.uninterruptible = call->is_clean_up,
		.deadline_seconds = call->deadline_seconds > 0 ? call->deadline_seconds
							       : USUAL_DEADLINE_SECONDS,
		.on_output = call->on_errors ? pass_whole_lines : NULL,
		.on_tick = is_wanted,
		.context = call,
	};
	bool started = os_run(&process, &outcome, error);

	wsl_call_free(call);
	call->exited = started && outcome.end == PROCESS_EXITED;
	call->status = outcome.status;
	call->seconds = outcome.seconds;
	call->output = wsl_decode(outcome.output.data, outcome.output.length);
	call->errors = wsl_decode(outcome.errors.data, outcome.errors.length);
	call->is_fatal = !started;
	if (call->console)
		buffer_printf(call->console, "> wsl.exe %s\n%s%s", line,
			      call->on_errors ? "" : call->errors, call->output);
	if (!started)
		return os_path_kind(program) == PATH_MISSING ? error_set(error, WSL_INSTALL_REMEDY)
							     : false;
	return (call->exited && call->status == 0) || explain(call, outcome.end, error);
}

bool wsl_failed_with(const struct wsl_call *call, const char *code)
{
	AUTO_FREE char *found = wsl_failure_code(call->output);

	return text_equal(found, code);
}

void wsl_call_free(struct wsl_call *call)
{
	buffer_free(&call->open_line);
	call->is_unwanted = false;
	free(call->output);
	free(call->errors);
	call->output = call->errors = NULL;
}

char *wsl_install_dir(void)
{
	wchar_t dir[MAX_PATH];
	DWORD size = sizeof(dir);

	if (RegGetValueW(HKEY_LOCAL_MACHINE,
			 L"SOFTWARE\\Microsoft\\Windows\\CurrentVersion\\Lxss\\MSI",
			 L"InstallLocation", RRF_RT_REG_SZ, NULL, dir, &size) != ERROR_SUCCESS)
		return NULL;
	return narrow_text(dir);
}

/*
 * Without WSL, Windows' placeholder offers to install it, and waits a minute for a key on a console
 * that nobody sees. An installed WSL may be slow too, after an update, so only that gets the time.
 */
bool wsl_read_versions(struct wsl_versions *versions, struct error *error)
{
	AUTO_FREE char *installed = wsl_install_dir();
	AUTO_CALL call = {.deadline_seconds = installed ? 0 : PLACEHOLDER_SECONDS};

	if (!wsl_run(&call, "--version", error) && !call.exited && (installed || os_interruption()))
		return false;
	/* Windows' placeholder, and the WSL that came with Windows, answer with a help text. */
	return wsl_parse_versions(call.output, versions) || error_set(error, WSL_INSTALL_REMEDY);
}

bool wsl_read_distributions(struct distributions *all, struct error *error)
{
	AUTO_CALL call = {.is_clean_up = true};

	if (wsl_run(&call, "--list --all --verbose", NULL)) {
		if (strlen(call.output) > LIST_BYTE_LIMIT)
			return error_set(
				error,
				"wsl.exe's list of distributions is over the limit of %u KiB",
				LIST_BYTE_LIMIT >> 10);
		*all = wsl_parse_distributions(call.output);
	}
	if (all->count)
		return true;
	/* That form fails on an empty list; this one succeeds. */
	if (!wsl_run(&call, "--list --all --quiet", error))
		return false;
	return !*text_trim(call.output) ||
	       error_set(error, "wsl.exe does not say which distributions run. Try "
				"`wsl --list --verbose`, then `wsl --update`");
}
