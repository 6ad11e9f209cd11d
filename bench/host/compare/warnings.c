#include "host/compare/warnings.h"

#include <math.h>
#include <string.h>

#include "host/compare/facts.h"
#include "host/stats/stats.h"
#include "lib/base/numbers.h"
#include "lib/base/text.h"

#define KINDS_QUOTED 12U
#define FIGURE_STARTS "0123456789+-"
#define LEAST_BYTES_OF_A_KIND 12U
/* A value stands apart at ten times the median deviation, if that is a tenth of the median too. */
#define OUTLIER_DEVIATIONS 10
#define OUTLIER_SHARE 0.1
#define OUTLIERS_IN_A_BOOT 0.25
#define NOTABLE_NOISE_RATIO 1.5

static void count_outliers(const struct series *series, size_t boots, size_t *outliers)
{
	AUTO_FREE double *deviations = xcalloc(series->count, sizeof(double));

	for (size_t i = 0; i < series->count; i++)
		deviations[i] = fabs(series->values[i] - series->median);

	double limit = fmax(OUTLIER_DEVIATIONS * numbers_median(deviations, series->count),
			    OUTLIER_SHARE * series->median);

	for (size_t boot = 0; boot < boots; boot++)
		outliers[boot] += fabs(series->by_boot[boot] - series->median) > limit;
}

static void warn_of_outliers(const struct compared_variant *variant, struct string_list *warnings)
{
	AUTO_FREE size_t *outliers = xcalloc(variant->boot_count, sizeof(size_t));
	size_t metrics = 0;
	size_t worst = 0;

	for (size_t i = 0; i < variant->series_count; i++) {
		if (variant->series[i].count >= LEAST_BOOTS) {
			count_outliers(&variant->series[i], variant->boot_count, outliers);
			metrics++;
		}
	}
	for (size_t boot = 0; boot < variant->boot_count; boot++)
		worst = outliers[boot] > outliers[worst] ? boot : worst;
	if (outliers[worst] && (double)outliers[worst] >= OUTLIERS_IN_A_BOOT * (double)metrics)
		list_addf(warnings,
			  "%s: the boot of %s stands far from the others in %u of %u metrics; it "
			  "is kept, and may hide a change",
			  variant->name, variant->boots[worst].started, (unsigned)outliers[worst],
			  (unsigned)metrics);
}

void warnings_of_variant(const struct compared_variant *variant, struct string_list *warnings)
{
	facts_mixed(variant, warnings);
	if (variant->result_count > variant->boot_count)
		list_addf(
			warnings,
			"%s: results with one boot id count once, so its %u results are %u boot%s",
			variant->name, (unsigned)variant->result_count,
			(unsigned)variant->boot_count, variant->boot_count == 1 ? "" : "s");
	if (variant->partial_count)
		list_addf(warnings, "%s: %u of %u results are partial; what they measured is used",
			  variant->name, (unsigned)variant->partial_count,
			  (unsigned)variant->result_count);
	warn_of_outliers(variant, warnings);
}

/* A metric that fails in its slowest boots looks better than it is. */
static void warn_of_failures(const struct compared_variant *variant, struct string_list *warnings)
{
	const struct series *example = NULL;
	size_t count = 0;

	for (size_t i = 0; i < variant->series_count; i++) {
		if (variant->series[i].failed && !count++)
			example = &variant->series[i];
	}
	if (example)
		list_addf(warnings, "%s: %u metric%s failed in some or all boots, %s%s: %s",
			  variant->name, (unsigned)count, count == 1 ? "" : "s",
			  count == 1 ? "" : "among them ", example->name, example->reason);
}

/* Warnings of one kind have the same words up to their first figure. */
static bool are_alike(const char *left, const char *right)
{
	size_t words = strcspn(left, FIGURE_STARTS);

	if (words < LEAST_BYTES_OF_A_KIND)
		return text_equal(left, right);
	return words == strcspn(right, FIGURE_STARTS) && strncmp(left, right, words) == 0;
}

static size_t count_alike(const struct string_list *list, const char *warning)
{
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		count += are_alike(warning, list->items[i]);
	return count;
}

static void quote_kind(const struct compared_variant *variants, size_t count, const char *warning,
		       struct string_list *warnings)
{
	AUTO_LIST names = {0};
	bool varies = false;

	for (const struct compared_variant *variant = variants; variant < variants + count;
	     variant++) {
		size_t alike = count_alike(&variant->warnings, warning);

		if (alike)
			list_add(&names, variant->name);
		varies |= alike > list_contains(&variant->warnings, warning);
	}

	AUTO_FREE char *joined = list_join(&names, ", ");

	list_addf(warnings, "%s%s: %s", joined, varies ? ", for example" : "", warning);
}

void warnings_of_results(const struct compared_variant *variants, size_t count,
			 struct string_list *warnings)
{
	AUTO_LIST kinds = {0};

	for (const struct compared_variant *variant = variants; variant < variants + count;
	     variant++)
		for (size_t i = 0; i < variant->warnings.count && kinds.count <= KINDS_QUOTED; i++)
			if (!count_alike(&kinds, variant->warnings.items[i]))
				list_add(&kinds, variant->warnings.items[i]);
	for (size_t i = 0; i < kinds.count && i < KINDS_QUOTED; i++)
		quote_kind(variants, count, kinds.items[i], warnings);
	if (kinds.count > KINDS_QUOTED)
		list_add(warnings,
			 "the results hold more warnings: `guestbench show FILE` lists them");
}

static void warn_of_control(const struct comparison *comparison, const struct pair *pair,
			    struct string_list *warnings)
{
	const struct change *most = NULL;

	for (size_t i = 0; i < comparison->names.count; i++) {
		const struct change *change = &pair->changes[i];
		bool may_be_zero = change->low <= 0 && change->high >= 0;

		if (change_is_of_control(change) && !may_be_zero &&
		    fabs(change->percent) > (most ? fabs(most->percent) : comparison->margin))
			most = change;
	}
	if (most)
		list_addf(warnings,
			  "%s: the control moved (%s, %+.1f%%). It does not use the kernel, so the "
			  "host's speed may have changed",
			  pair->other->name, most->name, most->percent);
}

static void warn_of_noise(const struct pair *pair, struct string_list *warnings)
{
	bool base_is_noisier = pair->noise_ratio < 1;
	double times = base_is_noisier ? 1 / pair->noise_ratio : pair->noise_ratio;

	if (times >= NOTABLE_NOISE_RATIO)
		list_addf(warnings,
			  "the boots of %s scatter %.1f times as widely as those of %s, so a "
			  "change has to be larger to show",
			  (base_is_noisier ? pair->base : pair->other)->name, times,
			  (base_is_noisier ? pair->other : pair->base)->name);
}

static void warn_of_order(const struct pair *pair, struct string_list *warnings)
{
	if (pair->interleaved)
		return;
	list_addf(warnings,
		  "%s and %s were not interleaved, so changes are confounded with any drift of the "
		  "host%s",
		  pair->base->name, pair->other->name,
		  isnan(pair->drift) ? ", and no control/ metric shows how large that was" : "");
}

static size_t shared_boots(const struct compared_variant *base,
			   const struct compared_variant *other)
{
	size_t shared = 0;

	for (size_t i = 0; i < base->boot_count; i++)
		for (size_t j = 0; j < other->boot_count; j++)
			shared += text_equal_nocase(base->boots[i].id, other->boots[j].id);
	return shared;
}

static void warn_of_pair(const struct comparison *comparison, const struct pair *pair,
			 struct string_list *warnings)
{
	size_t shared = shared_boots(pair->base, pair->other);
	AUTO_LIST changed = {0};

	facts_changed(pair->base, pair->other, &changed);

	AUTO_FREE char *things = list_join(&changed, ", ");

	if (pair->verdicts[VERDICT_NOT_COMPARED] == comparison->names.count)
		list_addf(warnings, "%s and %s have no metric that can be compared",
			  pair->base->name, pair->other->name);
	warn_of_order(pair, warnings);
	warn_of_control(comparison, pair, warnings);
	warn_of_noise(pair, warnings);
	if (changed.count > 1)
		list_addf(warnings,
			  "%s: several things changed at once (%s), so a difference cannot be put "
			  "down to one of them",
			  pair->other->name, things);
	if (shared)
		list_addf(warnings,
			  "%s and %s have %u boot id%s in common: they are not independent, and "
			  "may be the same results",
			  pair->base->name, pair->other->name, (unsigned)shared,
			  shared == 1 ? "" : "s");
}

void warnings_gather(const struct comparison *comparison, struct string_list *warnings)
{
	bool one_kernel_boot = false;

	facts_mismatched(comparison->variants, comparison->variant_count, warnings);
	for (size_t i = 0; i < comparison->pair_count; i++)
		warn_of_pair(comparison, &comparison->pairs[i], warnings);
	for (size_t i = 0; i < comparison->variant_count; i++) {
		const struct compared_variant *variant = &comparison->variants[i];

		warnings_of_variant(variant, warnings);
		warn_of_failures(variant, warnings);
		one_kernel_boot |= variant_has_fact(variant, "boot.new_kernel", "false") ||
				   (!variant_fact(variant, "boot.new_kernel") &&
				    (variant_has_fact(variant, "platform", "container") ||
				     variant_has_fact(variant, "platform", "wsl1")));
	}
	if (one_kernel_boot)
		list_add(warnings, "some launches booted no kernel of their own, so variation "
				   "between boots is not covered");
	warnings_of_results(comparison->variants, comparison->variant_count, warnings);
}
