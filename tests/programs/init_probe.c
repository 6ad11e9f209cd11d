/* Stages what the tests of init need. usage: init_probe MODE [COMMAND...] */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORPHANS 50
#define PATIENCE_MS 30000

/* Abandons children that all die at one moment. 0 if `init` adopts and reaps each of them. */
static int abandon_children(pid_t init)
{
	pid_t orphans[ORPHANS][2];
	int reports[2], release[2], orphaned[2];
	char byte;

	if (pipe(reports) || pipe(release) || pipe(orphaned))
		return 2;
	for (int i = 0; i < ORPHANS; i++) {
		if (fork() != 0) {
			wait(NULL);
			continue;
		}
		if (fork() == 0) {
			close(orphaned[1]);
			close(release[1]);
			read(orphaned[0], &byte, 1);
			write(reports[1], (pid_t[]){getpid(), getppid()}, sizeof(orphans[0]));
			read(release[0], &byte, 1);
		}
		_exit(0);
	}
	close(orphaned[1]);
	for (int i = 0; i < ORPHANS; i++)
		if (read(reports[0], orphans[i], sizeof(orphans[i])) <= 0 || orphans[i][1] != init)
			return puts("not adopted"), 1;
	close(release[1]);
	for (int i = 0, waited_ms = 0; i < ORPHANS; i++)
		for (; kill(orphans[i][0], 0) == 0; poll(NULL, 0, 1))
			if (++waited_ms > PATIENCE_MS)
				return puts("not reaped"), 1;
	return 0;
}

static int run_with_preset_signals(char **command)
{
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR2);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	signal(SIGCHLD, SIG_IGN);
	signal(SIGUSR1, SIG_IGN);
	return execvp(command[0], command);
}

/* Copies the terminal's output to ours until `text` appears in it, or for NULL to its end. */
static int await_text(int terminal, const char *text)
{
	char seen[65536] = "";

	for (size_t length = 0; !text || !strstr(seen, text); length++) {
		if (length == sizeof(seen) - 1 ||
		    poll(&(struct pollfd){.fd = terminal, .events = POLLIN}, 1, PATIENCE_MS) != 1)
			return 0;
		if (read(terminal, seen + length, 1) != 1)
			return !text;
		putchar(seen[length]);
	}
	return 1;
}

/* The words are pairs of text to await and keys to type, then `--` and the command. */
static int converse(char **words)
{
	char **command = words;
	int terminal, status;

	while (strcmp(*command++, "--") != 0)
		;

	pid_t child = forkpty(&terminal, NULL, NULL, NULL);

	if (child == 0) {
		signal(SIGINT, SIG_DFL);
		signal(SIGTSTP, SIG_DFL);
		_exit(execvp(command[0], command));
	}
	for (; words + 1 < command && await_text(terminal, words[0]); words += 2)
		write(terminal, words[1], strlen(words[1]));
	if (words + 1 < command || !await_text(terminal, NULL))
		return kill(child, SIGKILL), puts("the conversation stalled"), 99;
	waitpid(child, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 98;
}

/* Says whether it leads the terminal's foreground group, and how many Ctrl-C reach it. */
static int count_interrupts(void)
{
	sigset_t mask;
	int count = 1;

	sigemptyset(&mask);
	sigaddset(&mask, SIGINT);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	printf("%s ready\n", tcgetpgrp(STDIN_FILENO) == getpid() ? "leader" : "member");
	fflush(stdout);
	sigwaitinfo(&mask, NULL);
	while (sigtimedwait(&mask, NULL, &(struct timespec){.tv_nsec = 200000000}) > 0)
		count++;
	printf("interrupts: %d\n", count);
	return 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (strcmp(mode, "orphans") == 0)
		return abandon_children(argc > 2 ? atoi(argv[2]) : getppid());
	if (strcmp(mode, "preset-signals") == 0)
		return run_with_preset_signals(argv + 2);
	if (strcmp(mode, "terminal") == 0)
		return converse(argv + 2);
	if (strcmp(mode, "interrupts") == 0)
		return count_interrupts();
	if (strcmp(mode, "login") == 0) {
		const char *program = argv[2];

		argv[2] = "-init";
		return execv(program, argv + 2);
	}
	return 2;
}
