/* The same work on one CPU, or on all of them at once. */
#pragma once

#include "bench.h"

/* As a case's argument. */
enum team_size {
	ONE_CPU,
	ALL_CPUS,
};

struct member {
	struct bench *b;
	unsigned index;
	unsigned team_size;
	void *context;
};

struct team_work {
	/* Optional, and not timed. */
	void (*prepare)(struct member *member);
	/* Optional. Timed from a common start until the last member is done. */
	void (*timed)(struct member *member);
	void *context;
};

unsigned team_members(const struct bench *b, enum team_size size);
/* Each member of a team of several is a thread pinned to a CPU of its own. The first is us. */
void team_run(struct bench *b, enum team_size size, const struct team_work *work);
