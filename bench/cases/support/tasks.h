/* Processes, threads and where they run. Each call ends the sample if it fails. */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "bench.h"

/* Where the two sides of a hand-off run. */
enum placement {
	UNPINNED,
	SAME_CPU,
	CROSS_CPU,
};

/* `side` is 0 or 1. */
void place(struct bench *b, enum placement placement, unsigned side);

pid_t start_process(struct bench *b);
void reap(struct bench *b, pid_t child, int wanted_status);

pthread_t start_thread(struct bench *b, void *(*work)(void *), void *context);
void *join_thread(struct bench *b, pthread_t thread);

/* Zeroed memory that children share. */
void *map_shared(struct bench *b, size_t bytes);
