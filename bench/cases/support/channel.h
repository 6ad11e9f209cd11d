/* Two processes that talk through descriptors. */
#pragma once

#include <netinet/in.h>

#include "bench.h"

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
