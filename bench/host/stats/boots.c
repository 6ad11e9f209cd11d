#include "host/stats/stats.h"

#include <math.h>

double boots_relabellings(size_t base_boots, size_t other_boots)
{
	size_t fewer = base_boots < other_boots ? base_boots : other_boots;
	size_t more = base_boots + other_boots - fewer;
	double ways = 1;

	for (size_t i = 1; i <= fewer; i++)
		ways = round(ways * (double)(more + i) / (double)i);
	return ways;
}

bool boots_can_give_verdict(size_t base_boots, size_t other_boots, size_t variants)
{
	/* Between equal sides, each relabelling ties with its mirror image. */
	double ties = base_boots == other_boots ? 2 : 1;
	double smallest_p = ties / boots_relabellings(base_boots, other_boots);
	double pairs = variants > 2 ? (double)(variants - 1) : 1;

	return base_boots >= LEAST_BOOTS && other_boots >= LEAST_BOOTS &&
	       smallest_p * pairs <= REPORT_ERROR_RATE;
}

size_t boots_needed(size_t variants)
{
	size_t boots = LEAST_BOOTS;

	while (!boots_can_give_verdict(boots, boots, variants))
		boots++;
	return boots;
}
