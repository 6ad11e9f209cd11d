/* Weighted quantiles, and Tukey's polish of a table, which is built on them. */
#include <math.h>

#include "host/stats/stats.h"
#include "lib/base/alloc.h"

/* Robust sweeps alone stall where levels occur unevenly, so least squares gives them their start.
 */
#define PLAIN_SWEEPS 20U
#define ROBUST_SWEEPS 4U

static void swap(struct weighted *left, struct weighted *right)
{
	struct weighted kept = *left;

	*left = *right;
	*right = kept;
}

/* By quickselect: a comparison takes thousands of these, and sorting would be most of its time. */
double weighted_quantile(struct weighted *items, size_t count, double fraction)
{
	double wanted = 0;
	double pivot = NAN;

	for (size_t i = 0; i < count; i++)
		wanted += fraction * items[i].weight;
	while (count) {
		size_t lower = 0;
		size_t higher = count;
		double below = 0;
		double equal = 0;

		pivot = items[count / 2].value;
		for (size_t i = 0; i < higher;) {
			if (items[i].value > pivot) {
				swap(&items[i], &items[--higher]);
			} else if (items[i].value < pivot) {
				below += items[i].weight;
				swap(&items[i++], &items[lower++]);
			} else {
				equal += items[i++].weight;
			}
		}
		if (wanted >= below && wanted <= below + equal)
			break;
		if (wanted < below) {
			count = lower;
		} else {
			wanted -= below + equal;
			items += higher;
			count -= higher;
		}
	}
	return pivot;
}

/* The mean; if `robust`, with all but the middle fifth drawn in. */
static double centre_of(struct weighted *items, size_t count, bool robust)
{
	double low = robust ? weighted_quantile(items, count, 0.4) : -INFINITY;
	double high = robust ? weighted_quantile(items, count, 0.6) : INFINITY;
	struct weighted sum = {0};

	for (const struct weighted *item = items; item < items + count; item++) {
		sum.value += item->weight * (item->value < low	  ? low
					     : item->value > high ? high
								  : item->value);
		sum.weight += item->weight;
	}
	return sum.value / sum.weight;
}

/* Moves the centre of each level's residuals into its effect. */
static void sweep(struct polish_cell *cells, size_t count, size_t factor, double *effects,
		  size_t levels, bool robust)
{
	AUTO_FREE size_t *ends = xcalloc(levels + 1, sizeof(size_t));
	AUTO_FREE double *centres = xcalloc(levels + 1, sizeof(double));
	AUTO_FREE struct weighted *sorted = xcalloc(count + 1, sizeof(*sorted));

	for (size_t i = 0; i < count; i++)
		ends[cells[i].levels[factor] + 1]++;
	for (size_t level = 1; level < levels; level++)
		ends[level] += ends[level - 1];
	for (size_t i = 0; i < count; i++)
		sorted[ends[cells[i].levels[factor]]++] = cells[i].item;
	for (size_t level = 0, first = 0; level < levels; first = ends[level++]) {
		if (ends[level] > first)
			centres[level] = centre_of(sorted + first, ends[level] - first, robust);
		effects[level] += centres[level];
	}
	for (size_t i = 0; i < count; i++)
		cells[i].item.value -= centres[cells[i].levels[factor]];
}

void polish(struct polish_cell *cells, size_t count, double *const effects[POLISH_FACTORS],
	    const size_t levels[POLISH_FACTORS])
{
	for (size_t step = 0; step <= (PLAIN_SWEEPS + ROBUST_SWEEPS) * POLISH_FACTORS; step++) {
		size_t factor = (step + POLISH_FACTORS - 1) % POLISH_FACTORS;

		sweep(cells, count, factor, effects[factor], levels[factor],
		      step >= PLAIN_SWEEPS * POLISH_FACTORS);
	}
}
