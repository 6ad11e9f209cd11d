#include "lib/os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/os/system.h"

enum channel {
	START_FAILURE = STREAM_ERRORS + 1, /* carries errno if the program cannot start */
	CHANNEL_COUNT,
};

struct child {
	const struct process *process;
	struct process_outcome *outcome;
	pid_t pid;
	struct pollfd streams[2];
};

static void close_if_open(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

_Noreturn static void become(const struct process *process, int pipes[][2], pid_t parent)
{
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	/* A session of its own: Ctrl-C reaches us alone, and we decide how it ends. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	if (getppid() == parent && dup2(nothing, STDIN_FILENO) >= 0 &&
	    dup2(pipes[STREAM_OUTPUT][1], STDOUT_FILENO) >= 0 &&
	    (process->share_errors || dup2(pipes[STREAM_ERRORS][1], STDERR_FILENO) >= 0))
		execvp(process->arguments[0], process->arguments);

	int cause = errno;

	_exit(write(pipes[START_FAILURE][1], &cause, sizeof(cause)) < 0 ? 126 : 127);
}

/* Returns 0, or the errno that kept the program from starting. */
static int start(struct child *child)
{
	int pipes[CHANNEL_COUNT][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
	pid_t parent = getpid();
	int cause = 0;

	for (int i = 0; i < CHANNEL_COUNT && !cause; i++)
		if (pipe2(pipes[i], O_CLOEXEC) != 0)
			cause = errno;
	if (!cause && (child->pid = fork()) < 0)
		cause = errno;
	if (!cause && child->pid == 0)
		become(child->process, pipes, parent);
	for (int i = 0; i < CHANNEL_COUNT; i++)
		close_if_open(&pipes[i][1]);
	while (!cause && read(pipes[START_FAILURE][0], &cause, sizeof(cause)) < 0 && errno == EINTR)
		;
	close_if_open(&pipes[START_FAILURE][0]);
	for (int i = 0; i < 2; i++)
		child->streams[i] = (struct pollfd){.fd = pipes[i][0], .events = POLLIN};
	return cause;
}

/* Waits up to `milliseconds` for output; true if there was any. */
static bool collect_output(struct child *child, int milliseconds)
{
	const struct process *process = child->process;
	char block[16384];

	if (poll(child->streams, 2, milliseconds) <= 0)
		return false;
	for (enum process_stream stream = STREAM_OUTPUT; stream <= STREAM_ERRORS; stream++) {
		struct buffer *kept =
			stream == STREAM_OUTPUT ? &child->outcome->output : &child->outcome->errors;

		if (!child->streams[stream].revents)
			continue;

		ssize_t length = read(child->streams[stream].fd, block, sizeof(block));

		if (length == 0 || (length < 0 && errno != EINTR))
			close_if_open(&child->streams[stream].fd);
		if (length <= 0)
			continue;
		if (kept->length < PROCESS_OUTPUT_LIMIT)
			buffer_append(kept, block, (size_t)length);
		if (process->on_output)
			process->on_output(process->context, stream, block, (size_t)length);
	}
	return true;
}

/* Leaves the child unreaped, so that its group's id cannot pass to another before we kill it. */
static bool has_exited(const struct child *child)
{
	siginfo_t info = {0};

	return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
	       info.si_pid;
}

static void wait_a_moment(struct child *child)
{
	bool streams_closed = child->streams[0].fd < 0 && child->streams[1].fd < 0;

	collect_output(child, streams_closed ? 1 : (int)(TICK_SECONDS * 1000));
}

static enum process_end watch(struct child *child, double started)
{
	struct process_watch times = {started, started};
	enum process_end end = PROCESS_EXITED;

	while (!has_exited(child) &&
	       (end = process_watch_check(child->process, &times)) == PROCESS_EXITED)
		wait_a_moment(child);
	return end;
}

bool os_run(const struct process *process, struct process_outcome *outcome, struct error *error)
{
	struct child child = {.process = process, .outcome = outcome};
	double started = os_seconds();
	int status = 0;

	*outcome = (struct process_outcome){0};
	int cause = start(&child);

	if (!cause)
		outcome->end = watch(&child, started);
	if (outcome->end != PROCESS_EXITED) {
		double limit = os_seconds() + process->grace_seconds;

		if (!process->ask_to_stop || !process->ask_to_stop(process->context))
			kill(child.pid, SIGTERM);
		while (!has_exited(&child) && os_seconds() < limit)
			wait_a_moment(&child);
	}
	outcome->seconds = os_seconds() - started;
	if (child.pid > 0) {
		kill(-child.pid, SIGKILL);
		while (waitpid(child.pid, &status, 0) < 0 && errno == EINTR)
			;
	}
	/* Bounded, since a daemon that the program left may still hold the pipes. */
	for (int blocks = 0; blocks < 256 && collect_output(&child, 0); blocks++)
		;
	close_if_open(&child.streams[0].fd);
	close_if_open(&child.streams[1].fd);
	outcome->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	return !cause ||
	       error_set(error, "cannot run %s: %s", process->arguments[0], strerror(cause));
}
