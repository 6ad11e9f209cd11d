#include "host/report/sections.h"

#include <math.h>
#include <string.h>

#include "host/stats/stats.h"
#include "lib/base/buffer.h"
#include "lib/base/text.h"

#define CHANGES_IN_LEAD 5U
#define VARIANTS_IN_A_TABLE 3U

struct short_text verdict_text(const struct pair *pair, const struct change *change)
{
	if (change->verdict == VERDICT_TOO_FEW_BOOTS)
		return short_format("too few boots");
	return short_format("%s%s", verdict_name(change->verdict),
			    pair->interleaved || change->verdict == VERDICT_INCONCLUSIVE ? ""
											 : "?");
}

struct short_text change_size_text(const struct change *change)
{
	return isinf(change->percent) ? short_format("from 0") : change_text(change->percent);
}

struct short_text interval_text(const struct change *change)
{
	if (!isfinite(change->low) || !isfinite(change->high))
		return short_format("-");
	return short_format("%s to %s", change_text(change->low).text,
			    change_text(change->high).text);
}

struct short_text gaps_text(const struct pair *pair, const struct change *change)
{
	if (change->base->count == pair->base->boot_count &&
	    change->other->count == pair->other->boot_count)
		return (struct short_text){""};
	return short_format("%u of %u and %u of %u boots", (unsigned)change->base->count,
			    (unsigned)pair->base->boot_count, (unsigned)change->other->count,
			    (unsigned)pair->other->boot_count);
}

static bool has_verdicts(const struct pair *pair)
{
	return pair->compared > pair->verdicts[VERDICT_TOO_FEW_BOOTS];
}

char *pair_headline(const struct pair *pair)
{
	unsigned worse = (unsigned)pair->verdicts[VERDICT_WORSE];
	unsigned better = (unsigned)pair->verdicts[VERDICT_BETTER];
	struct short_text metrics = count_text(pair->compared, "metric");
	struct buffer line = {0};

	buffer_printf(&line, "%s against %s: ", pair->other->name, pair->base->name);
	if (worse || better)
		buffer_printf(&line, "%u worse and %u better, of %s", worse, better, metrics.text);
	else if (pair->gate == GATE_PASSES)
		buffer_printf(&line, "no change found in %s", metrics.text);
	if (pair->gate_reason)
		buffer_printf(&line, "%s%s", worse || better ? "; " : "", pair->gate_reason);
	if (has_verdicts(pair) && !pair->interleaved)
		buffer_add(&line, " (confounded)");
	return buffer_take(&line);
}

static void explain_lack_of_boots(const struct page *page, const struct comparison *comparison,
				  const struct pair *pair)
{
	size_t of_base = comparison_boots_lacking(comparison, pair->base);
	size_t of_other = comparison_boots_lacking(comparison, pair->other);
	AUTO_BUFFER advice = {0};

	if (of_base)
		buffer_printf(&advice, "%s of %s", count_text(of_base, "more boot").text,
			      pair->base->name);
	if (of_other)
		buffer_printf(&advice, "%s%s of %s", of_base ? " and " : "",
			      count_text(of_other, "more boot").text, pair->other->name);
	page_say(page,
		 "The changes below may be noise. A verdict takes %u boots of each variant, so it "
		 "needs %s.",
		 (unsigned)boots_needed(comparison->variant_count),
		 advice.length ? advice.data : "more boots that measure these metrics");
}

static void add_count(struct buffer *text, size_t count, const char *what)
{
	if (count)
		buffer_printf(text, " %s %s.", count_text(count, "metric").text, what);
}

void tell_method(const struct page *page, const struct comparison *comparison,
		 const struct pair *pair)
{
	struct short_text equivalent = short_format("stayed within %g%%", comparison->margin);
	AUTO_BUFFER text = {0};

	if (!has_verdicts(pair)) {
		if (pair->compared)
			explain_lack_of_boots(page, comparison, pair);
		return;
	}
	buffer_printf(&text, "From %u and %u boots, %s.", (unsigned)pair->other->boot_count,
		      (unsigned)pair->base->boot_count,
		      pair->interleaved ? "interleaved" : "not interleaved");
	add_count(&text, pair->verdicts[VERDICT_EQUIVALENT], equivalent.text);
	add_count(&text, pair->verdicts[VERDICT_INCONCLUSIVE],
		  "gave no clear answer, which does not rule out a change");
	add_count(&text, pair->verdicts[VERDICT_TOO_FEW_BOOTS], "had too few boots");
	if (!isnan(pair->median_detectable))
		buffer_printf(&text,
			      " The smallest change that these boots could have shown is about %s "
			      "for the median metric.",
			      percent_text(pair->median_detectable).text);
	if (!pair->interleaved && !isnan(pair->drift))
		buffer_printf(&text,
			      " By the control, the host may have drifted %s, so the margin is "
			      "widened from %g%% to %s.",
			      percent_text(pair->drift).text, comparison->margin,
			      percent_text(comparison->margin + pair->drift).text);
	page_say(page, "%s", text.data);
}

static double size_of(const struct change *change)
{
	return fabs(log1p(change->percent / 100));
}

static int larger_change_first(const void *left, const void *right)
{
	const struct change *a = left;
	const struct change *b = right;
	int order = (size_of(a) < size_of(b)) - (size_of(a) > size_of(b));

	return order ? order : strcmp(a->name, b->name);
}

static void add_largest(struct string_list *items, const struct comparison *comparison,
			const struct pair *pair, enum verdict verdict)
{
	AUTO_FREE struct change *found = xcalloc(pair->verdicts[verdict] + 1, sizeof(*found));
	size_t count = 0;

	for (size_t i = 0; i < comparison->names.count; i++)
		if (pair->changes[i].verdict == verdict && !pair->changes[i].explanatory)
			found[count++] = pair->changes[i];
	qsort(found, count, sizeof(*found), larger_change_first);
	for (size_t i = 0; i < count && i < CHANGES_IN_LEAD; i++)
		list_addf(items, "%s %s %s (%s to %s %s)", verdict_text(pair, &found[i]).text,
			  found[i].name, change_size_text(&found[i]).text,
			  number_text(found[i].base->median).text,
			  number_text(found[i].other->median).text, found[i].base->unit);
	if (count > CHANGES_IN_LEAD)
		list_addf(items, "and %u more that are %s, below",
			  (unsigned)(count - CHANGES_IN_LEAD), verdict_name(verdict));
}

static void tell_answer(const struct page *page, const struct comparison *comparison,
			const struct pair *pair)
{
	AUTO_FREE char *headline = pair_headline(pair);
	AUTO_LIST largest = {0};

	add_largest(&largest, comparison, pair, VERDICT_WORSE);
	add_largest(&largest, comparison, pair, VERDICT_BETTER);
	page->style->heading(page->out, headline);
	if (largest.count)
		page->style->list(page->out, &largest);
	tell_method(page, comparison, pair);
}

static void split_fact(struct string_list *words, const struct compared_variant *variant,
		       const char *key, const char *separator)
{
	AUTO_FREE char *text = variant_fact_text(variant, key);

	list_split(words, text, separator);
}

static bool on_every_variant(const struct comparison *comparison, const char *key,
			     const char *separator, const char *word)
{
	for (size_t i = 0; i < comparison->variant_count; i++) {
		AUTO_LIST words = {0};

		split_fact(&words, &comparison->variants[i], key, separator);
		if (!list_contains(&words, word))
			return false;
	}
	return true;
}

/* Of a command line or of mount options, "..." stands for the words that all variants have. */
static char *differing_part(const struct comparison *comparison,
			    const struct compared_variant *variant, const char *key)
{
	const char *separator = text_ends_with(key, ".options") ? "," : " ";
	AUTO_LIST words = {0};
	AUTO_LIST own = {0};

	if (!text_ends_with(key, ".options") && !text_ends_with(key, ".cmdline"))
		return variant_fact_text(variant, key);
	split_fact(&words, variant, key, separator);
	for (size_t i = 0; i < words.count; i++) {
		if (!on_every_variant(comparison, key, separator, words.items[i]))
			list_add(&own, words.items[i]);
		else if (!own.count || !text_equal(own.items[own.count - 1], "..."))
			list_add(&own, "...");
	}
	return list_join(&own, separator);
}

static void tell_differences(const struct page *page, const struct comparison *comparison,
			     const struct compared_variant *variants, size_t count)
{
	AUTO_GRID grid = {.alignment = "l"};
	struct string_list *row = grid_add_row(&grid);

	list_add(row, "fact");
	for (size_t variant = 0; variant < count; variant++)
		list_add(row, variants[variant].name);
	for (size_t i = 0; i < comparison->differences.count; i++) {
		const char *key = comparison->differences.items[i];

		row = grid_add_row(&grid);
		list_add(row, key);
		for (size_t variant = 0; variant < count; variant++) {
			AUTO_FREE char *text = differing_part(comparison, &variants[variant], key);

			list_add(row, text);
		}
	}
	page->style->grid(page->out, &grid);
}

static void tell_what_is_shared(const struct page *page, const struct comparison *comparison)
{
	static const char *const keys[] = {
		"kernel.release", "platform",  "wsl.version", "windows.build", "host.hypervisor",
		"arch",		  "cpu.model", "cpu.count",   "profile",       "image.version"};
	AUTO_LIST shared = {0};

	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		AUTO_FREE char *text = variant_fact_text(comparison->variants, keys[i]);

		if (variant_fact(comparison->variants, keys[i]) &&
		    !list_contains(&comparison->differences, keys[i]))
			list_addf(&shared, "%s %s", keys[i], text);
	}

	AUTO_FREE char *line = list_join(&shared, "; ");

	if (shared.count)
		page_say(page, "In every variant: %s.", line);
}

void tell_context(const struct page *page, const struct comparison *comparison)
{
	page_list_section(page, "Warnings", &comparison->warnings);
	page->style->heading(page->out, "What differed");
	if (!comparison->differences.count)
		page_say(page, "Nothing that the results record.");
	for (size_t first = 0; comparison->differences.count && first < comparison->variant_count;
	     first += VARIANTS_IN_A_TABLE) {
		size_t left = comparison->variant_count - first;

		tell_differences(page, comparison, comparison->variants + first,
				 left < VARIANTS_IN_A_TABLE ? left : VARIANTS_IN_A_TABLE);
	}
	tell_what_is_shared(page, comparison);
}

static void tell_metrics(const struct page *page, const struct comparison *comparison,
			 const struct pair *pair)
{
	AUTO_FREE char *title =
		xformat("Metrics: %s against %s", pair->other->name, pair->base->name);
	AUTO_GRID grid = {.alignment = "lrrlrrl"};
	bool judged = has_verdicts(pair);
	const char *previous = NULL;

	list_add_many(grid_add_row(&grid), "metric", pair->base->name, pair->other->name, "unit",
		      "change", judged ? "95% interval" : NULL, "verdict", NULL);
	for (size_t i = 0; i < comparison->names.count; i++) {
		const struct change *change = &pair->changes[i];

		if (change->verdict == VERDICT_NOT_COMPARED)
			continue;
		grid_start_group(&grid, previous, change->name);
		previous = change->name;

		struct string_list *row = grid_add_row(&grid);
		struct short_text gaps = gaps_text(pair, change);

		list_addf(row, *gaps.text ? "%s (%s)" : "%s%s", change->name, gaps.text);
		list_add_many(row, number_text(change->base->median).text,
			      number_text(change->other->median).text, change->base->unit,
			      change_size_text(change).text,
			      judged ? interval_text(change).text : NULL,
			      verdict_text(pair, change).text, NULL);
	}
	page_grid_section(page, title, &grid);
}

static void tell_what_was_not_compared(const struct page *page, const struct comparison *comparison)
{
	json_auto_t *by_reason = json_object();

	for (size_t i = 0; i < comparison->pair_count; i++) {
		for (size_t name = 0; name < comparison->names.count; name++) {
			const struct change *change = &comparison->pairs[i].changes[name];

			if (change->reason && (change->base || change->other))
				reasons_add(by_reason, change->name, change->reason);
		}
	}
	page_reasons_section(page, "Not compared", by_reason);
}

static void tell_commands(const struct page *page, const struct comparison *comparison)
{
	AUTO_LIST told = {0};

	for (size_t variant = 0; variant < comparison->variant_count; variant++) {
		const struct string_list *commands = &comparison->variants[variant].commands;

		for (size_t i = 0; i < commands->count; i++)
			if (!list_contains(&told, commands->items[i]))
				list_add(&told, commands->items[i]);
	}
	page->style->heading(page->out, "To reproduce");
	for (size_t i = 0; i < told.count; i++)
		page->style->command(page->out, told.items[i]);
	if (told.count)
		return;

	AUTO_FREE char *profile = variant_fact_text(comparison->variants, "profile");
	AUTO_FREE char *quoted = text_shell_quote(profile);
	AUTO_FREE char *command = xformat("guestbench run --profile %s --out VARIANT", quoted);

	page_say(page, "These results do not record their command. Run this once in each boot of "
		       "each variant, then compare the directories:");
	page->style->command(page->out, command);
}

static void tell_key(const struct page *page, const struct comparison *comparison)
{
	bool confounded = false;

	for (size_t i = 0; i < comparison->pair_count; i++)
		confounded |= !comparison->pairs[i].interleaved;
	page->style->heading(page->out, "How to read this");
	page_say(page,
		 "Values are medians of boots. Better and worse: the change is over the margin of "
		 "%g%%, and so clear that at most 1 report in 20 holds any such verdict by chance. "
		 "Equivalent: the whole interval lies within the margin. Inconclusive: these boots "
		 "cannot tell. Each interval holds for its own metric, not for all at once.%s",
		 comparison->margin,
		 confounded ? " A ? marks a confounded verdict: the variants were not interleaved, "
			      "so a "
			      "change of the host could have caused it."
			    : "");
}

void tell_details(const struct page *page, const struct comparison *comparison)
{
	tell_dirs(page, comparison, "Directories", 2);
	tell_calls(page, comparison);
	tell_what_was_not_compared(page, comparison);
	tell_commands(page, comparison);
	tell_key(page, comparison);
}

void tell_comparison(const struct page *page, const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->pair_count; i++)
		tell_answer(page, comparison, &comparison->pairs[i]);
	if (comparison->emulated)
		page_say(page, EMULATED_NOTICE);
	tell_context(page, comparison);
	for (size_t i = 0; i < comparison->pair_count; i++)
		tell_metrics(page, comparison, &comparison->pairs[i]);
	tell_details(page, comparison);
}
