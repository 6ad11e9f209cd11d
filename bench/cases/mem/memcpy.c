#include <string.h>

#include "cases/support/bandwidth.h"

#define LINE_WORDS 8
#define PAGE_WORDS 512
/* The locality of a prefetch that keeps its line out of the outer caches. */
#define READ_ONCE 0

static bool was_copied(struct buffers buffers, uint64_t outcome)
{
	(void)outcome;
	return buffers_are_equal(buffers);
}

static uint64_t copy_with_musl(struct buffers buffers)
{
	/* Keeps the compiler from putting in a copy of its own. */
	static void *(*volatile const copy)(void *, const void *, size_t) = memcpy;

	copy(buffers.target, buffers.source, buffers.bytes);
	return 0;
}

static void large(struct bench *b)
{
	time_large_pass(b, &(struct pass){copy_with_musl, was_copied});
}

static void cached(struct bench *b)
{
	time_cached_passes(b, &(struct pass){copy_with_musl, was_copied});
}

BENCH(musl, .name = "mem/memcpy", .run = large, LARGE_BANDWIDTH, .samples = 9,
      .summary = "Copies 1 GiB with musl's memcpy; both buffers are touched first",
      .peer = "perf bench mem memcpy -s 1GB");
BENCH(all, .name = "mem/memcpy/cpus=all", .run = large, LARGE_BANDWIDTH, ON_ALL_CPUS, .samples = 3,
      .summary = "All CPUs share a copy of 1 GiB with musl's memcpy");
BENCH(cached, .name = "mem/memcpy-cached", .run = cached, CACHED_BANDWIDTH,
      .summary = "Copies 64 KiB within the cache", .peer = "perf bench mem memcpy -s 64KB");
BENCH(cached_all, .name = "mem/memcpy-cached/cpus=all", .run = cached, CACHED_BANDWIDTH,
      ON_ALL_CPUS, .summary = "Each CPU copies 64 KiB within its cache; the sum of all");

/*
 * Prefetches half a page ahead for the data, and eight pages ahead for the page-table walk, which
 * is long in a virtual machine. A prefetch past the end does not fault.
 */
static inline __attribute__((always_inline)) void
stream_lines(struct buffers buffers, void (*copy_line)(uint64_t *to, const uint64_t *from))
{
	for (size_t page = 0; page < buffers.bytes / sizeof(uint64_t); page += PAGE_WORDS) {
		__builtin_prefetch(buffers.source + page + 8 * PAGE_WORDS);
		for (size_t i = page; i < page + PAGE_WORDS; i += LINE_WORDS) {
			__builtin_prefetch(buffers.source + i + PAGE_WORDS / 2, 0, READ_ONCE);
			copy_line(buffers.target + i, buffers.source + i);
		}
	}
	/* Non-temporal stores are not done until a fence says so. */
	__sync_synchronize();
}

#ifdef __x86_64__
#include <immintrin.h>

static uint64_t copy_with_movsb(struct buffers buffers)
{
	__asm__ volatile("rep movsb"
			 : "+D"(buffers.target), "+S"(buffers.source), "+c"(buffers.bytes)
			 :
			 : "memory");
	return 0;
}

__attribute__((target("avx2"))) static void avx2_line(uint64_t *to, const uint64_t *from)
{
	__m256i low = _mm256_load_si256((const __m256i *)from);
	__m256i high = _mm256_load_si256((const __m256i *)from + 1);

	_mm256_stream_si256((__m256i *)to, low);
	_mm256_stream_si256((__m256i *)to + 1, high);
}

__attribute__((target("avx2"))) static uint64_t copy_with_avx2(struct buffers buffers)
{
	stream_lines(buffers, avx2_line);
	return 0;
}

__attribute__((target("avx512f"))) static void avx512_line(uint64_t *to, const uint64_t *from)
{
	_mm512_stream_si512((void *)to, _mm512_load_si512(from));
}

__attribute__((target("avx512f"))) static uint64_t copy_with_avx512(struct buffers buffers)
{
	stream_lines(buffers, avx512_line);
	return 0;
}

static void movsb(struct bench *b)
{
	time_large_pass(b, &(struct pass){copy_with_movsb, was_copied});
}

static void avx2(struct bench *b)
{
	if (!__builtin_cpu_supports("avx2"))
		bench_skip(b, "the CPU has no AVX2");
	time_large_pass(b, &(struct pass){copy_with_avx2, was_copied});
}

static void avx512(struct bench *b)
{
	if (!__builtin_cpu_supports("avx512f"))
		bench_skip(b, "the CPU has no AVX-512");
	time_large_pass(b, &(struct pass){copy_with_avx512, was_copied});
}

BENCH(movsb, .name = "mem/memcpy/impl=movsb", .run = movsb, LARGE_BANDWIDTH, .samples = 5,
      .summary = "Copies 1 GiB with rep movsb",
      .peer = "perf bench mem memcpy -s 1GB -f x86-64-movsb");
BENCH(avx2, .name = "mem/memcpy/impl=avx2-nt", .run = avx2, LARGE_BANDWIDTH, .samples = 5,
      .summary = "Copies 1 GiB with AVX2, prefetch and non-temporal stores");
BENCH(avx512, .name = "mem/memcpy/impl=avx512-nt", .run = avx512, LARGE_BANDWIDTH, .samples = 5,
      .summary = "Copies 1 GiB with AVX-512, prefetch and non-temporal stores");
#else
static void neon_line(uint64_t *to, const uint64_t *from)
{
	__asm__ volatile("ldp q0, q1, [%1]\n\t"
			 "ldp q2, q3, [%1, #32]\n\t"
			 "stnp q0, q1, [%0]\n\t"
			 "stnp q2, q3, [%0, #32]"
			 :
			 : "r"(to), "r"(from)
			 : "v0", "v1", "v2", "v3", "memory");
}

static uint64_t copy_with_neon(struct buffers buffers)
{
	stream_lines(buffers, neon_line);
	return 0;
}

static void neon(struct bench *b)
{
	time_large_pass(b, &(struct pass){copy_with_neon, was_copied});
}

BENCH(neon, .name = "mem/memcpy/impl=neon-nt", .run = neon, LARGE_BANDWIDTH, .samples = 5,
      .summary = "Copies 1 GiB with NEON, prefetch and non-temporal stores");
#endif
