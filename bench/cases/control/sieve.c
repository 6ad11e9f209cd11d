#include "bench.h"

#define LIMIT 10000
#define PRIMES_BELOW_LIMIT 1229

/* Each pass has a mark of its own, which saves clearing the table. */
static unsigned count_primes(uint16_t *struck, uint16_t mark)
{
	unsigned primes = 0;

	for (unsigned number = 2; number < LIMIT; number++) {
		if (struck[number] == mark)
			continue;
		primes++;
		for (unsigned multiple = 2 * number; multiple < LIMIT; multiple += number)
			struck[multiple] = mark;
	}
	return primes;
}

static void sieve(struct bench *b)
{
	_Alignas(64) uint16_t struck[LIMIT] = {0};
	uint64_t found = 0;
	uint64_t count = bench_start(b);

	for (uint64_t i = 0; i < count; i++) {
		found += count_primes(struck, (uint16_t)(i % 2 + 1));
		BENCH_OPAQUE(found);
	}
	bench_stop(b);
	BENCH_VERIFY(b, found == count * PRIMES_BELOW_LIMIT);
}

BENCH(sieve, .name = "control/sieve", .run = sieve, .samples = 45, .params = "limit=10000",
      .summary = "Finds the primes below 10,000: branches and the first-level cache");
