/* The duties of every mode: one child, its signals and its terminal, and all orphans. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "init.h"

enum {
	STILL_RUNNING = -1,
	STATUS_CANNOT_RUN = 126,
	STATUS_MISSING = 127,
	STATUS_SIGNAL_BASE = 128,
};

struct child {
	pid_t pid;
	int terminal; /* the descriptor of our controlling terminal, or -1 */
	bool has_own_group;
	bool signal_its_group;
	/* As we found them, for the child to inherit. */
	sigset_t mask;
	struct sigaction on_sigchld;
};

static bool is_asked(const char *variable)
{
	const char *value = getenv(variable);

	return value && strcmp(value, "1") == 0;
}

/* Default actions do not apply to PID 1, so signals are blocked and then read one by one. */
static void block_signals(sigset_t *awaited, struct child *child)
{
	static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
	/* While SIGCHLD is ignored, the kernel throws the child's status away. */
	const struct sigaction by_default = {.sa_handler = SIG_DFL};

	sigfillset(awaited);
	for (size_t i = 0; i < sizeof(faults) / sizeof(faults[0]); i++)
		sigdelset(awaited, faults[i]);
	sigprocmask(SIG_SETMASK, awaited, &child->mask);
	sigaction(SIGCHLD, &by_default, &child->on_sigchld);
	/* These stay blocked and unread, so that the terminal never stops us. */
	sigdelset(awaited, SIGTTIN);
	sigdelset(awaited, SIGTTOU);
}

static void adopt_orphans(void)
{
	if (getpid() != 1 && prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL) != 0)
		say_failure("adopt", "orphans");
}

static void follow_parent(void)
{
	pid_t parent = getppid();

	if (prctl(PR_SET_PDEATHSIG, (unsigned long)SIGTERM, 0UL, 0UL, 0UL) != 0)
		say_failure("follow", "the parent");
	else if (getppid() != parent)
		raise(SIGTERM);
}

static int find_terminal(void)
{
	for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		if (tcgetpgrp(descriptor) >= 0)
			return descriptor;
	return -1;
}

/* Only a group that has the terminal passes it on: a background job must not seize it. */
static void pass_terminal(const struct child *child, pid_t from, pid_t to)
{
	if (child->terminal >= 0 && child->has_own_group && tcgetpgrp(child->terminal) == from)
		tcsetpgrp(child->terminal, to);
}

static _Noreturn void become(const struct child *child, char *const *command)
{
	pid_t our_group = getpgrp();

	if (child->has_own_group)
		setpgid(0, 0);
	pass_terminal(child, our_group, getpid());
	sigaction(SIGCHLD, &child->on_sigchld, NULL);
	sigprocmask(SIG_SETMASK, &child->mask, NULL);
	execvp(command[0], command);

	int status = errno == ENOENT ? STATUS_MISSING : STATUS_CANNOT_RUN;

	say_failure("run", command[0]);
	_exit(status);
}

static void forward(const struct child *child, const siginfo_t *signal)
{
	/* In a shared group, the child has had the terminal's signal already. */
	if (!child->has_own_group && signal->si_code == SI_KERNEL)
		return;

	bool to_group = child->signal_its_group || signal->si_signo == SIGCONT;

	if (signal->si_signo == SIGCONT)
		pass_terminal(child, getpgrp(), child->pid);
	if (!to_group || !child->has_own_group || kill(-child->pid, signal->si_signo) != 0)
		kill(child->pid, signal->si_signo);
}

/*
 * After Ctrl-Z. Under a shell we stop as well, until `fg`. As a login shell or PID 1 the kernel
 * drops our stop, and the child goes on at once, since nobody could have continued it.
 */
static void stop_with(const struct child *child)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	pass_terminal(child, child->pid, getpgrp());
	raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	forward(child, &(siginfo_t){.si_signo = SIGCONT});
}

/* One SIGCHLD can stand for many deaths. */
static int reap(const struct child *child)
{
	int outcome = STILL_RUNNING;
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
		if (pid != child->pid)
			continue;
		if (WIFEXITED(status))
			outcome = WEXITSTATUS(status);
		else if (WIFSIGNALED(status))
			outcome = STATUS_SIGNAL_BASE + WTERMSIG(status);
		else if (WSTOPSIG(status) == SIGTSTP && child->has_own_group)
			stop_with(child);
	}
	return outcome;
}

/* The wait has no timer: init must not wake while the suite measures. */
static int await_end(const struct child *child, const sigset_t *awaited)
{
	int status = STILL_RUNNING;

	while (status == STILL_RUNNING) {
		siginfo_t signal;

		if (sigwaitinfo(awaited, &signal) < 0)
			continue;
		if (signal.si_signo == SIGCHLD)
			status = reap(child);
		else
			forward(child, &signal);
	}
	return status;
}

int supervise(char *const *command)
{
	struct child child = {
		.terminal = find_terminal(),
		.signal_its_group = is_asked("GUESTBENCH_INIT_SIGNAL_GROUP"),
	};
	sigset_t awaited;

	if (!command || !command[0])
		return STATUS_CANNOT_RUN;
	/* Group 0 lives outside our PID namespace, so its terminal could never be given back. */
	child.has_own_group = child.terminal < 0 || getpgrp() != 0;
	block_signals(&awaited, &child);
	adopt_orphans();
	if (is_asked("GUESTBENCH_INIT_FOLLOW_PARENT"))
		follow_parent();

	child.pid = fork();
	if (child.pid < 0) {
		say_failure("start", command[0]);
		return STATUS_CANNOT_RUN;
	}
	if (child.pid == 0)
		become(&child, command);

	int status = await_end(&child, &awaited);

	pass_terminal(&child, child.pid, getpgrp());
	return status;
}
