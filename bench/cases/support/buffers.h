/* A source and a target for the bandwidth and latency cases, both touched in advance. */
#pragma once

#include "bench.h"

#define LARGE_BYTES GIB
/* Two of these fit the second-level cache of any recent CPU. */
#define CACHED_BYTES (64 * KIB)

/* The fields of a case that calls large_buffers. `more` is the memory that it takes besides. */
#define USES_LARGE_BUFFERS(more)                                                                   \
	.heavy = true, .shares = "large-buffers", .memory_bytes = 2 * LARGE_BYTES + (more)

struct buffers {
	/* Each word holds its own index, counted from the start of the whole buffer. */
	const uint64_t *source;
	uint64_t *target;
	size_t bytes;
};

/* Made at the first call, and then kept for all cases that share the process. */
struct buffers large_buffers(struct bench *b);
struct buffers cached_buffers(struct bench *b);
/* The index-th of `count` parts, in whole pages. Together they cover all of it. */
struct buffers buffers_part(struct buffers whole, unsigned index, unsigned count);

/* Spoils the words that the two checks look at: both ends, and a spread between. */
void buffers_spoil_target(struct buffers buffers);
bool buffers_are_equal(struct buffers buffers);
bool buffers_target_is_filled(struct buffers buffers, unsigned char byte);
