/*
 * The other controls mostly wait for their own results, and hardly notice a second hardware thread
 * on their core. Kernel code does notice it, and so does this loop, which keeps the core full.
 */
#include "bench.h"

#define STEPS 1000
#define SUMS 8

/* Returns the total of all sums. */
static uint64_t add_steps(uint64_t steps)
{
	uint64_t sums[SUMS] = {0};
	uint64_t total = 0;

	for (uint64_t step = steps; step; step--) {
/* Unrolled, so that the sums stay in registers. */
#pragma GCC unroll 8
		for (unsigned i = 0; i < SUMS; i++) {
			uint64_t sum = sums[i] + step;

			BENCH_OPAQUE(sum);
			sums[i] = sum;
		}
	}
#pragma GCC unroll 8
	for (unsigned i = 0; i < SUMS; i++)
		total += sums[i];
	return total;
}

static void add(struct bench *b)
{
	for (uint64_t steps; (steps = bench_slice(b) * STEPS);)
		BENCH_VERIFY(b, add_steps(steps) == SUMS * (steps / 2) * (steps + 1));
}

BENCH(throughput, .name = "control/throughput", .title = "Integer addition", .run = add,
      .params = "steps=1000 sums=8",
      .summary =
	      "1,000 steps of 8 independent additions: slows when another thread shares the core");
