/* Takes SECONDS by the clock, whatever the host's speed: half in user mode, half in the kernel. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_RAW, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	static char bytes[16384];
	double start = now();
	double seconds = argc == 2 ? atof(argv[1]) : 0;

	if (seconds <= 0) {
		fputs("usage: clocked SECONDS\n", stderr);
		return 2;
	}
	while (now() < start + seconds / 2)
		continue;
	while (now() < start + seconds)
		if (getrandom(bytes, sizeof(bytes), 0) < 0)
			return 1;
	return 0;
}
