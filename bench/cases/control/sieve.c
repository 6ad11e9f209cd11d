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
	uint16_t mark = 1;

	for (uint64_t count; (count = bench_slice(b));)
		while (count--) {
			found += count_primes(struck, mark ^= 3);
			BENCH_OPAQUE(found);
		}
	BENCH_VERIFY(b, found == bench_count(b) * PRIMES_BELOW_LIMIT);
}

BENCH(sieve, .name = "control/sieve", .title = "Finding primes", .run = sieve,
      .params = "limit=10000",
      .summary = "Finds the primes below 10,000: branches and the first-level cache");
