#include "lib/os/process.h"

#include "lib/os/command_line.h"
#include "lib/os/system.h"
#include "lib/os/win32/win32.h"

/* Anonymous pipes cannot be waited for, so they are polled; the exit is seen at once. */
#define POLL_MILLISECONDS 50
#define PIPE_BYTES (1U << 20)
#define KILLED_STATUS (128 + 9)

struct child {
	const struct process *process;
	struct process_outcome *outcome;
	HANDLE job;
	HANDLE handle;
	HANDLE streams[2];
};

/* Closing its last handle, as our own end does, ends all that is in it. */
static HANDLE make_job(void)
{
	HANDLE job = CreateJobObjectW(NULL, NULL);
	JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
							       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
							       JOB_OBJECT_LIMIT_BREAKAWAY_OK};

	SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof(limits));
	return job;
}

static wchar_t *command_line_of(const struct process *process)
{
	AUTO_BUFFER line = {0};

	if (process->command_line)
		return wide_text(process->command_line);
	for (char *const *word = process->arguments; *word; word++)
		command_line_add(&line, *word);
	return wide_text(buffer_text(&line));
}

static bool make_pipe(HANDLE *ours, HANDLE *theirs)
{
	return CreatePipe(ours, theirs, NULL, PIPE_BYTES) &&
	       SetHandleInformation(*theirs, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
}

static bool start(struct child *child, struct error *error)
{
	SECURITY_ATTRIBUTES inherited = {.nLength = sizeof(inherited), .bInheritHandle = TRUE};
	AUTO_FREE wchar_t *line = command_line_of(child->process);
	AUTO_FREE char *subject = xformat("cannot run %s", child->process->arguments[0]);
	AUTO_HANDLE input =
		CreateFileW(L"NUL", GENERIC_READ, SHARE_ALL, &inherited, OPEN_EXISTING, 0, NULL);
	AUTO_HANDLE output = NULL;
	AUTO_HANDLE errors = NULL;
	PROCESS_INFORMATION started;

	if (!make_pipe(&child->streams[STREAM_OUTPUT], &output) ||
	    !make_pipe(&child->streams[STREAM_ERRORS], &errors))
		return win32_failed(subject, error);

	STARTUPINFOW streams = {.cb = sizeof(streams),
				.dwFlags = STARTF_USESTDHANDLES,
				.hStdInput = input,
				.hStdOutput = output,
				.hStdError = errors};

	/* A hidden console of its own: Ctrl-C reaches us alone, and we decide how it ends. */
	if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, CREATE_NO_WINDOW | CREATE_SUSPENDED, NULL,
			    NULL, &streams, &started))
		return win32_failed(subject, error);
	child->handle = started.hProcess;
	AssignProcessToJobObject(child->job, child->handle);
	ResumeThread(started.hThread);
	CloseHandle(started.hThread);
	return true;
}

/* True if there was any. */
static bool collect_stream(struct child *child, enum process_stream stream)
{
	const struct process *process = child->process;
	struct buffer *kept =
		stream == STREAM_OUTPUT ? &child->outcome->output : &child->outcome->errors;
	char block[16384];
	DWORD length = 0;

	if (!PeekNamedPipe(child->streams[stream], NULL, 0, NULL, &length, NULL) || !length ||
	    !ReadFile(child->streams[stream], block, sizeof(block), &length, NULL))
		return false;
	if (stream == STREAM_ERRORS && process->share_errors) {
		fwrite(block, 1, length, stderr);
		fflush(stderr);
		return true;
	}
	if (kept->length < PROCESS_OUTPUT_LIMIT)
		buffer_append(kept, block, length);
	if (process->on_output)
		process->on_output(process->context, stream, block, length);
	return true;
}

static bool collect_output(struct child *child)
{
	bool had_output = collect_stream(child, STREAM_OUTPUT);

	return collect_stream(child, STREAM_ERRORS) || had_output;
}

static enum process_end watch(struct child *child, double started)
{
	struct process_watch times = {started, started};
	enum process_end end = PROCESS_EXITED;

	while (end == PROCESS_EXITED &&
	       WaitForSingleObject(child->handle, collect_output(child) ? 0 : POLL_MILLISECONDS) ==
		       WAIT_TIMEOUT)
		end = process_watch_check(child->process, &times);
	return end;
}

static void see_to_the_end(struct child *child, double started)
{
	DWORD status = KILLED_STATUS;

	child->outcome->end = watch(child, started);
	child->outcome->seconds = os_seconds() - started;
	/* Windows has no polite request to a program without a window, so there is no grace. */
	if (child->outcome->end == PROCESS_EXITED)
		GetExitCodeProcess(child->handle, &status);
	else
		TerminateProcess(child->handle, KILLED_STATUS);
	child->outcome->status = (int)status;
	/* Bounded, since a program that it left may still hold the pipes. */
	for (int blocks = 0; blocks < 256 && collect_output(child); blocks++)
		;
}

bool os_run(const struct process *process, struct process_outcome *outcome, struct error *error)
{
	struct child child = {.process = process, .outcome = outcome, .job = make_job()};

	*outcome = (struct process_outcome){0};
	fflush(stdout);

	double started = os_seconds();
	bool runs = start(&child, error);

	if (runs)
		see_to_the_end(&child, started);
	close_handle_variable(&child.job);
	close_handle_variable(&child.handle);
	close_handle_variable(&child.streams[STREAM_OUTPUT]);
	close_handle_variable(&child.streams[STREAM_ERRORS]);
	return runs;
}
