/* Uses a known amount of something, for the tests of workloads. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void burn_cpu(double seconds)
{
	while ((double)clock() / CLOCKS_PER_SEC < seconds)
		for (volatile int i = 0; i < 1000000; i++)
			;
}

static void hold_memory(size_t mebibytes)
{
	static volatile char *memory;

	memory = malloc(mebibytes << 20);
	for (size_t i = 0; i < mebibytes << 20; i += 1024)
		memory[i] = 1;
}

static void *make_calls(void *unused)
{
	for (int i = 0; i < 100; i++) {
		getpgid(0);
		fchdir(-1);
	}
	return unused;
}

static _Atomic int creation_has_ended;

static void *replace_process(void *program)
{
	/* Or the execve would cut pthread_create short, by a varying number of calls. */
	while (!creation_has_ended)
		;
	execl(program, program, "cpu", "0", NULL);
	abort();
}

/* Two processes of two threads each make the calls; then a second thread calls execve. */
static void make_calls_everywhere(char *program)
{
	pid_t child = fork();
	pthread_t thread;

	pthread_create(&thread, NULL, make_calls, NULL);
	make_calls(NULL);
	pthread_join(thread, NULL);
	if (child == 0)
		_exit(0);
	waitpid(child, NULL, 0);
	nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
	pthread_create(&thread, NULL, replace_process, program);
	creation_has_ended = 1;
	pthread_join(thread, NULL);
}

/* usage: busy calls | cpu SECONDS [FILE] | memory MIB [FILE]. With FILE, makes it and lingers. */
int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "calls"))
		make_calls_everywhere(argv[0]);
	else if (argc > 2 && !strcmp(argv[1], "cpu"))
		burn_cpu(strtod(argv[2], NULL));
	else if (argc > 2 && !strcmp(argv[1], "memory"))
		hold_memory(strtoul(argv[2], NULL, 10));
	else
		return 2;
	if (argc > 3 && dprintf(creat(argv[3], 0644), "%d\n", getpid()) > 0)
		sleep(600);
	return 0;
}
