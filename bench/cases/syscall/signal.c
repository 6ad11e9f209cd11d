#include <signal.h>
#include <unistd.h>

#include "bench.h"

static volatile uint64_t caught;

static void count_signal(int number)
{
	(void)number;
	caught++;
}

static const struct sigaction counting = {.sa_handler = count_signal};

static void install(struct bench *b)
{
	struct sigaction installed;

	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			BENCH_CALL(b, sigaction(SIGUSR1, &counting, NULL));
	BENCH_CALL(b, sigaction(SIGUSR1, NULL, &installed));
	BENCH_VERIFY(b, installed.sa_handler == count_signal);
}

static void deliver(struct bench *b)
{
	pid_t self = getpid();

	BENCH_CALL(b, sigaction(SIGUSR1, &counting, NULL));
	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			BENCH_CALL(b, kill(self, SIGUSR1));
	BENCH_VERIFY(b, caught == bench_count(b));
}

BENCH(install, .name = "syscall/signal-install", .title = "Installing a signal handler",
      .run = install, .summary = "Installs a signal handler", .peer = "lmbench lat_sig install");
BENCH(deliver, .name = "syscall/signal-catch", .title = "Handling a signal", .run = deliver,
      .summary = "Sends itself a signal, and handles it", .peer = "lmbench lat_sig catch");
