/*
 * guestbench -> supervisor -> [tracer ->] shell. The supervisor is a process of its own so that it
 * can adopt the job's orphans, and so that the usage of its children is the job's and no more.
 */
#include "guest/workload/job.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/workload/tree.h"
#include "lib/base/list.h"
#include "lib/base/unicode.h"
#include "lib/os/system.h"

#define TAIL_BYTES 600U
#define OUTPUT_PIPE_BYTES (1 << 20)
#define CANNOT_RUN_STATUS 126

enum job_end {
	JOB_LOST, /* the supervisor itself was killed */
	JOB_NOT_STARTED,
	JOB_ENDED,
	JOB_TIMED_OUT,
	JOB_STOPPED,
	JOB_UNKILLABLE,
};

/* In memory that the supervisor shares with its parent. */
struct job_report {
	enum job_end end;
	int start_errno;
	int wait_status;
	struct job_usage usage;
	bool tail_is_cut;
	size_t tail_length;
	char tail[TAIL_BYTES + 1];
};

struct supervisor {
	struct job_report *report;
	pid_t shell;
	struct pollfd output;
	struct memory_watch memory;
};

static volatile sig_atomic_t asked_to_stop;

static void note_signal(int signal_number)
{
	if (signal_number != SIGCHLD)
		asked_to_stop = 1;
}

/* They arrive only inside ppoll, so that none is missed. */
static void catch_signals(void)
{
	static const int caught[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP};
	struct sigaction action = {.sa_handler = note_signal};
	sigset_t blocked;

	sigemptyset(&blocked);
	for (size_t i = 0; i < COUNT_OF(caught); i++)
		sigaddset(&blocked, caught[i]);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	for (size_t i = 0; i < COUNT_OF(caught); i++)
		sigaction(caught[i], &action, NULL);
}

_Noreturn static void do_chore(const struct job *job)
{
	struct error error;

	setpgid(0, 0);
	if (job->chore(job->dir, &error))
		_exit(EXIT_SUCCESS);
	dprintf(STDERR_FILENO, "%s\n", error.message);
	_exit(EXIT_FAILURE);
}

_Noreturn static void become_shell(const struct job *job, int output)
{
	char *const arguments[] = {"sh", "-e", "-c", "--", (char *)job->script, NULL};
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	sigset_t none;

	for (int signal_number = 1; signal_number <= SIGSYS; signal_number++)
		signal(signal_number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	dup2(nothing, STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	if (job->chore)
		do_chore(job);
	if (chdir(job->dir) != 0) {
		dprintf(STDERR_FILENO, "cannot enter its directory: %s\n", strerror(errno));
		_exit(CANNOT_RUN_STATUS);
	}
	if (job->trace && !trace_continue_as_tracee(job->trace)) {
		dprintf(STDERR_FILENO, "ptrace: %s\n", strerror(errno));
		_exit(CANNOT_RUN_STATUS);
	}
	/* A group of its own, so that the script's `kill 0` reaches no further. */
	setpgid(0, 0);
	execve("/bin/sh", arguments, job->environment);
	dprintf(STDERR_FILENO, "/bin/sh: %s\n", strerror(errno));
	_exit(CANNOT_RUN_STATUS);
}

static void keep_tail(struct job_report *report, const char *bytes, size_t length)
{
	size_t taken = length < TAIL_BYTES ? length : TAIL_BYTES;
	size_t kept = report->tail_length;

	if (kept + length > TAIL_BYTES) {
		report->tail_is_cut = true;
		kept = TAIL_BYTES - taken;
	}
	memmove(report->tail, report->tail + report->tail_length - kept, kept);
	memcpy(report->tail + kept, bytes + length - taken, taken);
	report->tail_length = kept + taken;
}

/* True if there was any. */
static bool read_output(struct supervisor *supervisor)
{
	char block[65536];
	ssize_t length = read(supervisor->output.fd, block, sizeof(block));

	if (length > 0)
		keep_tail(supervisor->report, block, (size_t)length);
	else if (length == 0)
		supervisor->output.fd = -1;
	return length > 0;
}

static bool shell_has_ended(struct supervisor *supervisor)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
		if (pid == supervisor->shell) {
			supervisor->report->wait_status = status;
			return true;
		}
	}
	return false;
}

static enum job_end await_shell(struct supervisor *supervisor, double deadline)
{
	sigset_t none;

	sigemptyset(&none);
	while (!shell_has_ended(supervisor)) {
		double now = os_seconds();
		double next_look = supervisor->memory.next_look;
		double pause = (next_look < deadline ? next_look : deadline) - now;

		if (asked_to_stop)
			return JOB_STOPPED;
		if (now >= deadline)
			return JOB_TIMED_OUT;
		if (pause <= 0) {
			memory_watch_look(&supervisor->memory);
			continue;
		}

		time_t whole = (time_t)pause;
		struct timespec timeout = {whole, (long)((pause - (double)whole) * 1e9)};

		if (ppoll(&supervisor->output, 1, &timeout, &none) > 0)
			read_output(supervisor);
	}
	return JOB_ENDED;
}

static double to_seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void take_usage(struct job_usage *usage, double peak_of_tree)
{
	struct rusage children = {0};

	getrusage(RUSAGE_CHILDREN, &children);

	double peak_of_one = (double)children.ru_maxrss * 1024;

	usage->user_seconds = to_seconds(children.ru_utime);
	usage->system_seconds = to_seconds(children.ru_stime);
	usage->peak_bytes = peak_of_one > peak_of_tree ? peak_of_one : peak_of_tree;
	usage->faults = (double)(children.ru_minflt + children.ru_majflt);
	usage->context_switches = (double)(children.ru_nvcsw + children.ru_nivcsw);
}

static enum job_end supervise(const struct job *job, struct job_report *report)
{
	struct supervisor supervisor = {.report = report};
	int output[2];

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (pipe2(output, O_CLOEXEC) != 0)
		return JOB_NOT_STARTED;
	fcntl(output[0], F_SETFL, O_NONBLOCK);
	fcntl(output[0], F_SETPIPE_SZ, OUTPUT_PIPE_BYTES);
	supervisor.output = (struct pollfd){.fd = output[0], .events = POLLIN};
	memory_watch_start(&supervisor.memory);

	double started = os_seconds();

	if ((supervisor.shell = fork()) < 0)
		return JOB_NOT_STARTED;
	if (supervisor.shell == 0)
		become_shell(job, output[1]);
	close(output[1]);

	enum job_end end = await_shell(&supervisor, started + job->deadline_seconds);

	report->usage.wall_seconds = os_seconds() - started;
	report->usage.left_processes = tree_has_processes();
	if (!tree_kill(supervisor.shell))
		return JOB_UNKILLABLE;
	while (read_output(&supervisor))
		;
	take_usage(&report->usage, supervisor.memory.peak_bytes);
	return end;
}

_Noreturn static void become_supervisor(const struct job *job, struct job_report *report,
					pid_t parent)
{
	catch_signals();
	/* A session of its own: Ctrl-C reaches the parent alone, and no step has a terminal. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() == parent) {
		report->end = supervise(job, report);
		report->start_errno = errno;
	}
	_exit(0);
}

static void await_supervisor(pid_t pid)
{
	sigset_t all;
	sigset_t usual;
	struct sigaction earlier;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &usual);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = note_signal}, &earlier);

	sigset_t waiting = usual;

	sigdelset(&waiting, SIGCHLD);
	while (waitpid(pid, NULL, WNOHANG) == 0) {
		if (os_interruption())
			kill(pid, SIGTERM);
		sigsuspend(&waiting);
	}
	sigaction(SIGCHLD, &earlier, NULL);
	sigprocmask(SIG_SETMASK, &usual, NULL);
}

static void describe_end(const struct job *job, const struct job_report *report,
			 struct error *error)
{
	int status = report->wait_status;

	if (report->end == JOB_ENDED && WIFEXITED(status))
		error_format(error, "exited with status %d", WEXITSTATUS(status));
	else if (report->end == JOB_ENDED)
		error_format(error, "was ended by signal %d", WTERMSIG(status));
	else if (report->end == JOB_TIMED_OUT)
		error_format(error, "passed its deadline of %g s", job->deadline_seconds);
	else if (report->end == JOB_NOT_STARTED)
		error_format(error, "could not start: %s", strerror(report->start_errno));
	else if (report->end == JOB_UNKILLABLE)
		error_format(error, "left a process that cannot be killed");
	else
		error_format(error, "was stopped");
}

/* On one line, since a reason is shown in tables. */
static void add_output(struct job_report *report, struct error *error)
{
	AUTO_LIST lines = {0};

	for (size_t i = 0; i < report->tail_length; i++)
		if (!report->tail[i] || report->tail[i] == '\t')
			report->tail[i] = ' ';
	list_split(&lines, report->tail, "\r\n");

	AUTO_FREE char *joined = list_join(&lines, " | ");
	AUTO_FREE char *printable = utf8_printable(joined);
	const char *end = printable;
	size_t room = sizeof(error->message) - strlen(error->message) - sizeof(": ...");

	while (strlen(end) > room)
		utf8_next(&end);
	if (*end)
		error_format(error, "%s: %s%s", error->message,
			     report->tail_is_cut || end != printable ? "..." : "", end);
}

bool job_run(const struct job *job, struct job_usage *usage, struct error *error)
{
	struct job_report *report = mmap(NULL, sizeof(*report), PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t parent = getpid();

	if (report == MAP_FAILED)
		return error_set(error, "could not start: %s", strerror(errno));

	pid_t supervisor = fork();

	if (supervisor == 0)
		become_supervisor(job, report, parent);
	if (supervisor > 0)
		await_supervisor(supervisor);
	else
		*report = (struct job_report){.end = JOB_NOT_STARTED, .start_errno = errno};

	bool succeeded = report->end == JOB_ENDED && report->wait_status == 0;

	*usage = report->usage;
	if (!succeeded) {
		describe_end(job, report, error);
		add_output(report, error);
	}
	munmap(report, sizeof(*report));
	return succeeded;
}
