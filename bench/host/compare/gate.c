/*
 * Whether a pair passes. It fails if a metric is worse or was lost, and cannot be judged if a
 * metric of the base may have got worse unseen. `compare`, `boot` and every headline go by this.
 */
#include <math.h>

#include "host/compare/steps.h"
#include "host/stats/stats.h"
#include "lib/base/numbers.h"

/* In percent. Boots that cannot tell a doubling from noise vouch for nothing. */
#define DOUBLING 100

static bool is_lost(const struct change *change)
{
	return change->base && change->base->count && change->other &&
	       (!change->other->count || (change->other->failed && !change->base->failed));
}

bool change_is_open(const struct pair *pair, const struct change *change)
{
	return pair->other->boot_count && !change->explanatory && !is_lost(change) &&
	       (change->verdict == VERDICT_INCONCLUSIVE ||
		change->verdict == VERDICT_TOO_FEW_BOOTS);
}

/* Worse but for the drift that widened the margin, or seemingly twice as bad. */
static bool looks_worse(const struct change *change, double margin)
{
	double nearest = change->rose ? change->low : change->high;

	if (change->rose == (change->base->better == BETTER_HIGHER) ||
	    percent_size(change->percent) <= margin)
		return false;
	return (change->margin > margin && change->p <= REPORT_ERROR_RATE) ||
	       (percent_size(change->percent) >= DOUBLING && (nearest > 0) == change->rose);
}

static enum gate gate_of(const struct change *change, double margin)
{
	const struct series *base = change->base;
	bool open = change->verdict == VERDICT_TOO_FEW_BOOTS;

	if (change->verdict == VERDICT_WORSE || is_lost(change))
		return GATE_FAILS;
	if (change->verdict == VERDICT_INCONCLUSIVE)
		open = looks_worse(change, margin);
	if (change->verdict == VERDICT_NOT_COMPARED)
		open = (base && base->count) ||
		       (change->other && change->other->failed && !change->other->count);
	return open ? GATE_CANNOT_JUDGE : GATE_PASSES;
}

static char *with_example(size_t count, const char *what, const struct change *change,
			  const char *why)
{
	return xformat("%u metric%s %s (%s%s: %s)", (unsigned)count, count == 1 ? "" : "s", what,
		       count == 1 ? "" : "such as ", change->name, why);
}

static char *reason_of(const struct pair *pair, const struct change *lost,
		       const struct change *open)
{
	if (!pair->base->boot_count || !pair->other->boot_count)
		return xformat("no boot of %s gave a result",
			       (pair->base->boot_count ? pair->other : pair->base)->name);
	if (lost)
		return with_example(pair->lost, "failed or could not run", lost,
				    lost->other->reason);
	if (!pair->compared)
		return xstrdup("no metric can be compared");
	if (pair->compared == pair->verdicts[VERDICT_TOO_FEW_BOOTS])
		return xstrdup("too few boots for a verdict");
	if (open)
		return with_example(pair->unjudged, "could not be judged", open,
				    open->reason			    ? open->reason
				    : open->verdict == VERDICT_INCONCLUSIVE ? "it may be worse"
									    : "too few boots");
	return pair->median_detectable > DOUBLING ? xstrdup("too noisy for a verdict") : NULL;
}

void gate_judge(const struct comparison *comparison, struct pair *pair)
{
	AUTO_FREE double *detectable = xcalloc(comparison->names.count + 1, sizeof(double));
	const struct change *lost = NULL;
	const struct change *open = NULL;
	size_t known = 0;

	for (size_t i = 0; i < comparison->names.count; i++) {
		struct change *change = &pair->changes[i];

		if (change->explanatory)
			continue;
		change->gate = gate_of(change, comparison->margin);
		pair->verdicts[change->verdict]++;
		pair->compared += change->verdict != VERDICT_NOT_COMPARED;
		if (is_lost(change) && !pair->lost++)
			lost = change;
		if (change->gate == GATE_CANNOT_JUDGE && !pair->unjudged++)
			open = change;
		if (!isnan(change->detectable))
			detectable[known++] = change->detectable;
	}
	pair->median_detectable = known ? numbers_median(detectable, known) : NAN;
	pair->gate_reason = reason_of(pair, lost, open);
	pair->gate = pair->gate_reason ? GATE_CANNOT_JUDGE : GATE_PASSES;
	if (lost || pair->verdicts[VERDICT_WORSE])
		pair->gate = GATE_FAILS;
}

enum gate comparison_gate(const struct comparison *comparison)
{
	enum gate gate = GATE_PASSES;

	for (size_t i = 0; i < comparison->pair_count; i++)
		gate = comparison->pairs[i].gate > gate ? comparison->pairs[i].gate : gate;
	return gate;
}
