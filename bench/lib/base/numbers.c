#include "lib/base/numbers.h"

#include <string.h>

#include "lib/base/alloc.h"

static int ascending(const void *left, const void *right)
{
	double a = *(const double *)left;
	double b = *(const double *)right;

	return (a > b) - (a < b);
}

void numbers_sort(double *values, size_t count)
{
	qsort(values, count, sizeof(double), ascending);
}

double numbers_quantile(const double *values, size_t count, double fraction)
{
	AUTO_FREE double *sorted = xcalloc(count, sizeof(double));
	double rank = fraction * (double)(count - 1);
	size_t below = (size_t)rank;

	memcpy(sorted, values, count * sizeof(double));
	numbers_sort(sorted, count);
	if (below + 1 >= count)
		return sorted[count - 1];
	return sorted[below] + (rank - (double)below) * (sorted[below + 1] - sorted[below]);
}

double numbers_median(const double *values, size_t count)
{
	return numbers_quantile(values, count, 0.5);
}

double numbers_spread(const double *values, size_t count)
{
	double median = numbers_median(values, count);
	double range =
		numbers_quantile(values, count, 0.75) - numbers_quantile(values, count, 0.25);

	return median > 0 ? range / median : 0;
}
