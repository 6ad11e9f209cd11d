#include <string.h>

#include "cases/support/bandwidth.h"

/* Far enough ahead to cover the memory's latency. A prefetch past the end does not fault. */
#define PREFETCH_WORDS 256
#define LINE_WORDS 8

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

__attribute__((target("avx2"))) static uint64_t copy_with_avx2(struct buffers buffers)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < buffers.bytes / sizeof(uint64_t); i += LINE_WORDS) {
		const __m256i *from = (const __m256i *)(buffers.source + i);
		__m256i *to = (__m256i *)(buffers.target + i);
		__m256i low = _mm256_load_si256(from);
		__m256i high = _mm256_load_si256(from + 1);

		__builtin_prefetch(buffers.source + i + PREFETCH_WORDS);
		_mm256_stream_si256(to, low);
		_mm256_stream_si256(to + 1, high);
	}
	_mm_sfence();
	return 0;
}

__attribute__((target("avx512f"))) static uint64_t copy_with_avx512(struct buffers buffers)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < buffers.bytes / sizeof(uint64_t); i += LINE_WORDS) {
		__builtin_prefetch(buffers.source + i + PREFETCH_WORDS);
		_mm512_stream_si512((void *)(buffers.target + i),
				    _mm512_load_si512(buffers.source + i));
	}
	_mm_sfence();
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
static uint64_t copy_with_neon(struct buffers buffers)
{
	for (size_t i = 0; i < buffers.bytes / sizeof(uint64_t); i += LINE_WORDS) {
		__builtin_prefetch(buffers.source + i + PREFETCH_WORDS);
		__asm__ volatile("ldp q0, q1, [%1]\n\t"
				 "ldp q2, q3, [%1, #32]\n\t"
				 "stnp q0, q1, [%0]\n\t"
				 "stnp q2, q3, [%0, #32]"
				 :
				 : "r"(buffers.target + i), "r"(buffers.source + i)
				 : "v0", "v1", "v2", "v3", "memory");
	}
	return 0;
}

static void neon(struct bench *b)
{
	time_large_pass(b, &(struct pass){copy_with_neon, was_copied});
}

BENCH(neon, .name = "mem/memcpy/impl=neon-nt", .run = neon, LARGE_BANDWIDTH, .samples = 5,
      .summary = "Copies 1 GiB with NEON, prefetch and non-temporal stores");
#endif
