#include "cases/support/bandwidth.h"

/* The vector size that every x86-64 and Arm CPU has. */
typedef uint64_t word_pair __attribute__((vector_size(16), may_alias));

static uint64_t sum_source(struct buffers buffers)
{
	const word_pair *pairs = (const word_pair *)buffers.source;
	word_pair sums[4] = {0};

	for (size_t i = 0; i < buffers.bytes / sizeof(*pairs); i += 4) {
		sums[0] += pairs[i];
		sums[1] += pairs[i + 1];
		sums[2] += pairs[i + 2];
		sums[3] += pairs[i + 3];
	}
	sums[0] += sums[1] + sums[2] + sums[3];
	return sums[0][0] + sums[0][1];
}

/* The words count upwards. */
static bool was_summed(struct buffers buffers, uint64_t sum)
{
	uint64_t words = buffers.bytes / sizeof(uint64_t);

	return sum == words * buffers.source[0] + words * (words - 1) / 2;
}

static const struct pass summing = {sum_source, was_summed};

static void large(struct bench *b)
{
	time_large_pass(b, &summing);
}

static void cached(struct bench *b)
{
	time_cached_passes(b, &summing);
}

BENCH(one, .name = "mem/read", .run = large, LARGE_BANDWIDTH, .samples = 3,
      .summary = "Sums the words of 1 GiB", .peer = "lmbench bw_mem frd");
BENCH(all, .name = "mem/read/cpus=all", .run = large, LARGE_BANDWIDTH, ON_ALL_CPUS, .samples = 3,
      .summary = "All CPUs share a sum of 1 GiB");
BENCH(cached, .name = "mem/read-cached", .run = cached, CACHED_BANDWIDTH,
      .summary = "Sums 64 KiB within the cache", .peer = "lmbench bw_mem frd");
BENCH(cached_all, .name = "mem/read-cached/cpus=all", .run = cached, CACHED_BANDWIDTH, ON_ALL_CPUS,
      .summary = "Each CPU sums 64 KiB within its cache; the sum of all");
