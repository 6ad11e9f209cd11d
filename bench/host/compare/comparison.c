#include "host/compare/comparison.h"

#include <math.h>
#include <string.h>

#include "host/compare/facts.h"
#include "host/compare/names.h"
#include "host/compare/traces.h"
#include "host/compare/warnings.h"
#include "host/stats/stats.h"
#include "lib/base/text.h"
#include "lib/request/request.h"

/* Keeps a change of exactly the margin within it, and a p of exactly the level significant. */
#define ROUNDING 1e-9
#define CONTROL_GROUP "control/"

/* Values are tested as logarithms; if any is zero, as shares of the largest. */
struct scale {
	bool logarithmic;
	double largest;
	double base; /* the base's median on this scale */
};

static double scaled(const struct scale *scale, double value)
{
	return scale->logarithmic ? log(value) : value / scale->largest;
}

static struct scale scale_of(const struct change *change)
{
	const struct series *both[] = {change->base, change->other};
	struct scale scale = {.logarithmic = true};

	for (size_t variant = 0; variant < 2; variant++) {
		for (size_t i = 0; i < both[variant]->count; i++) {
			scale.logarithmic &= both[variant]->values[i] > 0;
			scale.largest = fmax(scale.largest, both[variant]->values[i]);
		}
	}
	scale.largest = scale.largest > 0 ? scale.largest : 1;
	scale.base = scaled(&scale, change->base->median);
	return scale;
}

static void scale_all(const struct scale *scale, double *to, const double *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		to[i] = scaled(scale, from[i]);
}

static double percent_of(const struct scale *scale, double shift)
{
	if (scale->logarithmic)
		return 100 * expm1(shift);
	if (shift == 0 || isnan(shift))
		return shift;
	return fmax(100 * shift / scale->base, -100);
}

static double shift_of(const struct scale *scale, double percent)
{
	return scale->logarithmic ? log1p(percent / 100) : scale->base * percent / 100;
}

static char *why_unusable(const struct compared_variant *variant, const struct series *series)
{
	if (!variant->boot_count)
		return xformat("no boot of %s gave a result", variant->name);
	if (!series)
		return xformat("not in %s", variant->name);
	if (!series->count)
		return xformat("%s in %s: %s", series->failed ? "failed" : "skipped", variant->name,
			       series->reason);
	if (series->conflict)
		return xformat("defined in two ways in %s: (%s) and (%s)", variant->name,
			       series->definition, series->conflict);
	return NULL;
}

static char *why_not_compared(const struct pair *pair, const struct change *change)
{
	const struct series *base = change->base;
	const struct series *other = change->other;
	AUTO_FREE char *of_base = why_unusable(pair->base, base);
	AUTO_FREE char *of_other = why_unusable(pair->other, other);

	if (!base && !other)
		return xstrdup("in neither variant");
	if (base && other && !base->count && !other->count && base->failed == other->failed &&
	    text_equal(base->reason, other->reason))
		return xformat("%s in both variants: %s", base->failed ? "failed" : "skipped",
			       base->reason);
	if (!base || !other || of_base || of_other)
		return xformat("%s%s%s", of_base ? of_base : "", of_base && of_other ? "; " : "",
			       of_other ? of_other : "");
	if (!text_equal(base->definition, other->definition))
		return xformat("the unit or params differ: (%s) in %s, (%s) in %s",
			       base->definition, pair->base->name, other->definition,
			       pair->other->name);
	return NULL;
}

static void estimate(struct change *change)
{
	struct scale scale = scale_of(change);
	size_t n = change->base->count;
	size_t m = change->other->count;
	AUTO_FREE double *values = xcalloc(n + m, sizeof(double));

	scale_all(&scale, values, change->base->values, n);
	scale_all(&scale, values + n, change->other->values, m);

	struct shift shift = shift_between(values, n, values + n, m);

	change->rose = shift.estimate > 0;
	change->percent = percent_of(&scale, shift.estimate);
	if (change->verdict != VERDICT_TOO_FEW_BOOTS) {
		change->low = percent_of(&scale, shift.low);
		change->high = percent_of(&scale, shift.high);
	}
}

static struct change start_change(const struct comparison *comparison, const struct pair *pair,
				  const char *name)
{
	struct change change = {.name = name,
				.base = variant_find(pair->base, name),
				.other = variant_find(pair->other, name),
				.verdict = VERDICT_NOT_COMPARED,
				.percent = NAN,
				.low = NAN,
				.high = NAN,
				.p = NAN,
				.margin = NAN,
				.detectable = NAN};

	change.reason = why_not_compared(pair, &change);
	if (change.reason)
		return change;
	change.verdict = boots_can_give_verdict(change.base->count, change.other->count,
						comparison->variant_count)
				 ? VERDICT_INCONCLUSIVE
				 : VERDICT_TOO_FEW_BOOTS;
	estimate(&change);
	return change;
}

double percent_size(double percent)
{
	return percent < 0 ? -100 * percent / (100 + percent) : percent;
}

/* The most that the host can have drifted, going by the intervals of the controls, selected or not.
 */
static double drift_of(const struct comparison *comparison, const struct pair *pair)
{
	double drift = NAN;

	for (size_t i = 0; i < pair->base->series_count; i++) {
		if (!text_after(pair->base->series[i].name, CONTROL_GROUP))
			continue;

		struct change change = start_change(comparison, pair, pair->base->series[i].name);
		double ends[] = {change.percent, change.low, change.high};

		for (size_t end = 0; end < COUNT_OF(ends); end++)
			if (isfinite(percent_size(ends[end])))
				drift = fmax(drift, percent_size(ends[end]));
		free(change.reason);
	}
	return drift;
}

static void add_outside_variance(struct tested_metric *tested, const struct scale *scale,
				 const struct series *series)
{
	AUTO_FREE double *values = xcalloc(series->count, sizeof(double));

	scale_all(scale, values, series->values, series->count);

	struct moments moments = moments_of(values, series->count);

	if (isfinite(moments.squares)) {
		tested->outside_squares += moments.squares;
		tested->outside_freedom += moments.count - 1;
	}
}

static struct tested_metric prepare_test(const struct comparison *comparison,
					 const struct pair *pair, const struct change *change,
					 double *values)
{
	struct tested_metric tested = {.values = values};
	struct scale scale = scale_of(change);

	scale_all(&scale, values, change->base->by_boot, pair->base->boot_count);
	scale_all(&scale, values + pair->base->boot_count, change->other->by_boot,
		  pair->other->boot_count);
	for (size_t i = 1; i < comparison->variant_count; i++) {
		const struct series *series = variant_find(&comparison->variants[i], change->name);

		if (series && series != change->other && series->count > 1 && !series->conflict &&
		    text_equal(series->definition, change->base->definition))
			add_outside_variance(&tested, &scale, series);
	}
	return tested;
}

static void judge(const struct comparison *comparison, struct change *change,
		  const struct tested_metric *tested)
{
	struct scale scale = scale_of(change);
	double beyond_margin =
		shift_of(&scale, change->margin) + POWER_DEVIATIONS * tested->standard_error;
	double within = comparison->margin + ROUNDING;

	/* Each pair is tested apart, and the pairs share the error rate equally. */
	change->p = fmin(tested->p * (double)comparison->pair_count, 1);
	change->detectable = percent_of(&scale, fmax(tested->detectable, beyond_margin));
	if (!isfinite(change->detectable) || (!scale.logarithmic && scale.base == 0))
		change->detectable = NAN;
	if (change->p <= REPORT_ERROR_RATE + ROUNDING &&
	    percent_size(change->percent) > change->margin + ROUNDING &&
	    change->rose == (tested->difference > 0))
		change->verdict = change->rose == (change->base->better == BETTER_HIGHER)
					  ? VERDICT_BETTER
					  : VERDICT_WORSE;
	else if (percent_size(change->low) <= within && percent_size(change->high) <= within)
		change->verdict = VERDICT_EQUIVALENT;
}

static void test_pair(const struct comparison *comparison, struct pair *pair)
{
	size_t boots = pair->base->boot_count + pair->other->boot_count;
	struct change *end = pair->changes + comparison->names.count;
	AUTO_FREE double *values = xcalloc(comparison->names.count * boots + 1, sizeof(double));
	AUTO_FREE struct tested_metric *tested =
		xcalloc(comparison->names.count + 1, sizeof(*tested));
	double level = REPORT_ERROR_RATE / (double)comparison->pair_count;
	size_t count = 0;

	for (const struct change *change = pair->changes; change < end; change++) {
		if (change->verdict == VERDICT_NOT_COMPARED)
			continue;
		tested[count] = prepare_test(comparison, pair, change, values + count * boots);
		count++;
	}
	permutation_test(tested, count, pair->base->boot_count, pair->other->boot_count, level);
	pair->noise_ratio = noise_allow_for(tested, count, pair->base->boot_count,
					    pair->other->boot_count, level);
	count = 0;
	for (struct change *change = pair->changes; change < end; change++) {
		if (change->verdict == VERDICT_NOT_COMPARED)
			continue;
		change->margin =
			comparison->margin + fmax(pair->drift, 0) * (1 + comparison->margin / 100);
		if (change->verdict != VERDICT_TOO_FEW_BOOTS)
			judge(comparison, change, &tested[count]);
		count++;
	}
}

/* A filter names an explanatory figure if it does not select the workload's time as well. */
static bool is_explanatory(const char *name, const struct string_list *filters)
{
	static const char *const figures[] = {"/faults", "/context-switches", "/peak-memory"};
	AUTO_FREE char *stem = name_without_dir(name);
	const char *figure = text_after(stem, "work/") ? strrchr(stem, '/') : "";
	bool explains = false;

	for (size_t i = 0; i < COUNT_OF(figures); i++)
		explains |= text_equal(figure, figures[i]);
	for (size_t i = 0; explains && i < filters->count; i++) {
		AUTO_FREE char *wall =
			xformat("%.*s/wall%s", (int)(figure - stem), stem, name + strlen(stem));

		explains = !text_matches(filters->items[i], name) ||
			   text_matches(filters->items[i], wall);
	}
	return explains;
}

static void compare_pair(const struct comparison *comparison, struct pair *pair,
			 const struct string_list *filters)
{
	size_t count = comparison->names.count;

	pair->interleaved = variants_are_interleaved(pair->base, pair->other);
	pair->changes = xcalloc(count + 1, sizeof(*pair->changes));
	for (size_t i = 0; i < count; i++) {
		pair->changes[i] = start_change(comparison, pair, comparison->names.items[i]);
		pair->changes[i].explanatory = is_explanatory(comparison->names.items[i], filters);
	}
	pair->drift = pair->interleaved ? 0 : drift_of(comparison, pair);
	test_pair(comparison, pair);
	gate_judge(comparison, pair);
}

static void gather_names(struct comparison *comparison, const struct string_list *filters)
{
	json_auto_t *seen = json_object();
	const char *name;
	json_t *position;

	for (size_t i = 0; i < comparison->variant_count; i++)
		json_object_update(seen, comparison->variants[i].positions);
	json_object_foreach(seen, name, position)
		if (request_selects(&(struct request){.filters = *filters}, name))
			list_add(&comparison->names, name);
	if (comparison->names.count)
		qsort(comparison->names.items, comparison->names.count, sizeof(char *),
		      name_order_of_items);
}

struct comparison *comparison_new(const struct compared_variant *variants, size_t count,
				  const struct compare_options *options)
{
	struct comparison *comparison = xcalloc(1, sizeof(*comparison));

	*comparison = (struct comparison){.variants = variants,
					  .variant_count = count,
					  .pairs = xcalloc(count - 1, sizeof(struct pair)),
					  .pair_count = count - 1,
					  .margin = options->margin};
	gather_names(comparison, &options->filters);
	facts_that_differ(variants, count, &comparison->differences);
	for (size_t i = 0; i < count; i++)
		comparison->emulated |= variant_has_fact(&variants[i], "emulated", "true");
	for (size_t i = 0; i < comparison->pair_count; i++) {
		comparison->pairs[i] =
			(struct pair){.base = &variants[0], .other = &variants[i + 1]};
		compare_pair(comparison, &comparison->pairs[i], &options->filters);
	}
	warnings_gather(comparison, &comparison->warnings);
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->pair_count; i++) {
		for (size_t name = 0; name < comparison->names.count; name++)
			free(comparison->pairs[i].changes[name].reason);
		free(comparison->pairs[i].changes);
		free(comparison->pairs[i].gate_reason);
	}
	free(comparison->pairs);
	list_free(&comparison->names);
	list_free(&comparison->differences);
	list_free(&comparison->warnings);
	free(comparison);
}

size_t comparison_boots_lacking(const struct comparison *comparison,
				const struct compared_variant *variant)
{
	size_t needed = boots_needed(comparison->variant_count);

	return variant->boot_count < needed ? needed - variant->boot_count : 0;
}

double pair_traced_difference(const struct pair *pair, const char *workload, const char *dir)
{
	AUTO_FREE char *wall = name_of_workload(workload, "wall", dir);
	struct change change = {.base = variant_find(pair->base, wall),
				.other = variant_find(pair->other, wall)};
	AUTO_FREE char *reason = why_not_compared(pair, &change);

	if (reason || !traces_find(&pair->base->traces, workload, dir) ||
	    !traces_find(&pair->other->traces, workload, dir))
		return NAN;
	return change.other->median - change.base->median;
}

bool change_is_of_control(const struct change *change)
{
	return text_after(change->name, CONTROL_GROUP) != NULL;
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {"worse",	    "better",	     "equivalent",
					    "inconclusive", "too-few-boots", "not-compared"};

	return names[verdict];
}
