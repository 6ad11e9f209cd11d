#include "lib/os/system.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/alloc.h"
#include "lib/base/random.h"

const char os_path_separators[] = "/";

static volatile sig_atomic_t interruption;

void os_start(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	/* Else the first file opened would take a closed stream's place. Writes to it still fail.
	 */
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			open("/", O_RDONLY);
	/* A size limit is then an error like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	/* If this is inherited as ignored, no child can be waited for. */
	signal(SIGCHLD, SIG_DFL);
}

char *os_environment(const char *name)
{
	const char *value = getenv(name);

	return value ? xstrdup(value) : NULL;
}

uint64_t os_random(void)
{
	static uint64_t fallback;
	struct timespec now;
	uint64_t value;

	if (getrandom(&value, sizeof(value), GRND_NONBLOCK) == sizeof(value))
		return value;
	/* A fresh VM may have no entropy yet. The values need only differ, not be secret. */
	clock_gettime(CLOCK_REALTIME, &now);
	fallback ^=
		((uint64_t)now.tv_sec << 30) + (uint64_t)now.tv_nsec + ((uint64_t)getpid() << 44);
	return random_next(&fallback);
}

double os_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void os_sleep(double seconds)
{
	time_t whole = (time_t)seconds;
	struct timespec length = {whole, (long)((seconds - (double)whole) * 1e9)};

	nanosleep(&length, NULL);
}

bool os_is_terminal(FILE *stream)
{
	return isatty(fileno(stream));
}

unsigned os_terminal_columns(void)
{
	struct winsize window;

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
}

static void note_interruption(int signal_number)
{
	if (!interruption)
		interruption = signal_number;
}

void os_catch_interruptions(void)
{
	struct sigaction action = {.sa_handler = note_interruption};
	struct sigaction hangup;

	/* A reader that has gone must not end us before the result is safe. */
	signal(SIGPIPE, SIG_IGN);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/* nohup asks us to go on without a terminal. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
}

int os_interruption(void)
{
	return interruption;
}
