/* Two processes that talk through descriptors. */
#pragma once

#include <netinet/in.h>

#include "bench.h"
#include "cases/support/tasks.h"

struct channel_end {
	int input;
	int output;
};

struct channel {
	struct channel_end ours;
	struct channel_end theirs;
};

/* As a case's argument. */
enum channel_kind {
	CHANNEL_PIPES,
	CHANNEL_UNIX,
	CHANNEL_TCP,
	CHANNEL_UDP,
	CHANNEL_EVENTFD,
};

struct channel channel_open(struct bench *b, enum channel_kind kind);
/* A socket bound to a free port of 127.0.0.1, which it stores in `address`. */
int loopback_socket(struct bench *b, int type, struct sockaddr_in *address);

/* Sends `rounds` numbers of `bytes` bytes, at most 8, and checks that each comes back. */
void channel_ping(struct bench *b, struct channel_end end, size_t bytes, uint64_t rounds);
/* Starts the process that answers them, and then exits with 0. */
pid_t channel_start_echo(struct bench *b, struct channel_end end, size_t bytes, uint64_t rounds,
			 enum placement placement);
/* A whole sample: one operation is a round trip. */
void channel_time_round_trips(struct bench *b, enum channel_kind kind, size_t bytes,
			      enum placement placement);
