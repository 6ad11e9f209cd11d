/* syscall/basic with no harness: prints the nanoseconds a call in each of SAMPLES loops. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
	long samples = argc == 3 ? atol(argv[1]) : 0;
	long calls = argc == 3 ? atol(argv[2]) : 0;

	if (samples <= 0 || calls <= 0) {
		fputs("usage: bare_loop SAMPLES CALLS\n", stderr);
		return 2;
	}
	for (; samples; samples--) {
		double start = now_ns();

		for (long left = calls; left; left--)
			getppid();
		printf("%.4f\n", (now_ns() - start) / (double)calls);
	}
	return 0;
}
