#include "cases/support/tasks.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void place(struct bench *b, enum placement placement, unsigned side)
{
	if (placement != UNPINNED)
		bench_pin(b, placement == CROSS_CPU ? side : 0);
}

pid_t start_process(struct bench *b)
{
	return (pid_t)BENCH_CALL(b, fork());
}

void reap(struct bench *b, pid_t child, int wanted_status)
{
	int status;

	BENCH_CALL(b, waitpid(child, &status, 0));
	if (!WIFEXITED(status) || WEXITSTATUS(status) != wanted_status)
		bench_fail(b, "a child process ended with wait status %#x", (unsigned)status);
}

pthread_t start_thread(struct bench *b, void *(*work)(void *), void *context)
{
	pthread_t thread;
	int cause = pthread_create(&thread, NULL, work, context);

	if (cause) {
		errno = cause;
		bench_call_failed(b, "pthread_create");
	}
	return thread;
}

void *join_thread(struct bench *b, pthread_t thread)
{
	void *answer = NULL;

	BENCH_VERIFY(b, pthread_join(thread, &answer) == 0);
	return answer;
}

void *map_shared(struct bench *b, size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		bench_call_failed(b, "mmap");
	return memory;
}
