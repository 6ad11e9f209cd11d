#include <string.h>

#include "cases/support/bandwidth.h"

/* Not zero, for which some CPUs have a shortcut. */
#define FILLING 0x5A

static uint64_t fill_with_musl(struct buffers buffers)
{
	static void *(*volatile const fill)(void *, int, size_t) = memset;

	fill(buffers.target, FILLING, buffers.bytes);
	return 0;
}

static bool was_filled(struct buffers buffers, uint64_t outcome)
{
	(void)outcome;
	return buffers_target_is_filled(buffers, FILLING);
}

static const struct pass filling = {fill_with_musl, was_filled};

static void large(struct bench *b)
{
	time_large_pass(b, &filling);
}

static void cached(struct bench *b)
{
	time_cached_passes(b, &filling);
}

BENCH(one, .name = "mem/memset", .run = large, LARGE_BANDWIDTH, .samples = 5,
      .summary = "Fills 1 GiB with musl's memset; the buffer is touched first",
      .peer = "perf bench mem memset -s 1GB");
BENCH(all, .name = "mem/memset/cpus=all", .run = large, LARGE_BANDWIDTH, ON_ALL_CPUS, .samples = 3,
      .summary = "All CPUs share a fill of 1 GiB");
BENCH(cached, .name = "mem/memset-cached", .run = cached, CACHED_BANDWIDTH,
      .summary = "Fills 64 KiB within the cache", .peer = "perf bench mem memset -s 64KB");
BENCH(cached_all, .name = "mem/memset-cached/cpus=all", .run = cached, CACHED_BANDWIDTH,
      ON_ALL_CPUS, .summary = "Each CPU fills 64 KiB within its cache; the sum of all");
