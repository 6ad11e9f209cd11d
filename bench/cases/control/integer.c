#include "bench.h"

#define MULTIPLIER 6364136223846793005U
#define STEPS 1000

static uint64_t power(uint64_t base, uint64_t exponent)
{
	uint64_t product = 1;

	for (; exponent; exponent >>= 1, base *= base) {
		if (exponent & 1)
			product *= base;
	}
	return product;
}

static void multiply(struct bench *b)
{
	uint64_t product = 1;

	for (uint64_t count; (count = bench_slice(b));)
		for (uint64_t i = 0; i < count * STEPS; i++) {
			product *= MULTIPLIER;
			BENCH_OPAQUE(product);
		}
	BENCH_VERIFY(b, product == power(MULTIPLIER, bench_count(b) * STEPS));
}

BENCH(integer, .name = "control/integer", .title = "Integer multiplication", .run = multiply,
      .params = "steps=1000",
      .summary = "1,000 dependent multiplications: follows the CPU's clock");
