#include "cases/support/buffers.h"

#include <string.h>

#include "cases/support/team.h"

#define WORD sizeof(uint64_t)
#define PART_UNIT (4 * KIB)
#define END_WORDS 1024
/* Odd, so that the checked words fall on every place in a cache line and in a page. */
#define CHECK_STRIDE_WORDS 8191

struct buffers buffers_part(struct buffers whole, unsigned index, unsigned count)
{
	size_t units = whole.bytes / PART_UNIT;
	size_t start = units * index / count * PART_UNIT;
	size_t end = units * (index + 1) / count * PART_UNIT;

	return (struct buffers){whole.source + start / WORD, whole.target + start / WORD,
				end - start};
}

/* An unwritten source would be one shared page of zeros, always in the cache. */
static void write_part(struct member *member)
{
	const struct buffers *whole = member->context;
	struct buffers part = buffers_part(*whole, member->index, member->team_size);
	uint64_t *source = (uint64_t *)part.source;
	size_t first = (size_t)(part.source - whole->source);

	for (size_t i = 0; i < part.bytes / WORD; i++)
		source[i] = first + i;
	memset(part.target, 0xFF, part.bytes);
}

static struct buffers map_buffers(struct bench *b, size_t bytes)
{
	return (struct buffers){bench_map(b, bytes), bench_map(b, bytes), bytes};
}

struct buffers large_buffers(struct bench *b)
{
	static struct buffers kept;

	if (!kept.bytes) {
		struct buffers fresh = map_buffers(b, LARGE_BYTES);

		/* First touch takes seconds in a virtual machine, so all CPUs share it. */
		team_run(b, ALL_CPUS,
			 &(struct team_work){.prepare = write_part, .context = &fresh});
		kept = fresh;
	}
	return kept;
}

struct buffers cached_buffers(struct bench *b)
{
	struct buffers buffers = map_buffers(b, CACHED_BYTES);

	write_part(&(struct member){.team_size = 1, .context = &buffers});
	return buffers;
}

static size_t next_checked(size_t word, size_t words)
{
	if (word < END_WORDS || word + END_WORDS >= words)
		return word + 1;
	return word + CHECK_STRIDE_WORDS + END_WORDS < words ? word + CHECK_STRIDE_WORDS
							     : words - END_WORDS;
}

void buffers_spoil_target(struct buffers buffers)
{
	for (size_t i = 0, words = buffers.bytes / WORD; i < words; i = next_checked(i, words))
		buffers.target[i] = UINT64_MAX;
}

bool buffers_are_equal(struct buffers buffers)
{
	for (size_t i = 0, words = buffers.bytes / WORD; i < words; i = next_checked(i, words)) {
		if (buffers.target[i] != buffers.source[i])
			return false;
	}
	return true;
}

bool buffers_target_is_filled(struct buffers buffers, unsigned char byte)
{
	for (size_t i = 0, words = buffers.bytes / WORD; i < words; i = next_checked(i, words)) {
		if (buffers.target[i] != byte * (UINT64_MAX / 0xFF))
			return false;
	}
	return true;
}
