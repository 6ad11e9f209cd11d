#include "bench.h"

#define TERMS 1000
#define SUM_OF_TERMS 1.6439345666815615

static double inverse_squares(unsigned terms)
{
	double sum = 0;

	for (unsigned k = 1; k <= terms; k++)
		sum += 1 / ((double)k * k);
	return sum;
}

static void sum_series(struct bench *b)
{
	unsigned terms = TERMS;
	double total = 0;

	for (uint64_t count; (count = bench_slice(b));) {
		while (count--) {
			BENCH_OPAQUE(terms);
			total += inverse_squares(terms);
		}
		/* Otherwise the last sum could be moved past the end of the slice. */
		BENCH_OPAQUE(total);
	}

	double mean = total / (double)bench_count(b);

	BENCH_VERIFY(b, mean > SUM_OF_TERMS - 1e-6 && mean < SUM_OF_TERMS + 1e-6);
}

BENCH(floating, .name = "control/float", .title = "Floating-point division", .run = sum_series,
      .params = "terms=1000", .summary = "Sums 1,000 inverse squares: floating-point division");
