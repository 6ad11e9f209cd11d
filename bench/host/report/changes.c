/*
 * A comparison for people: the answer, what differed, the rows that moved with their causes, and
 * then the rest, folded. Two variants get a column for the change and its interval; more get one
 * column each.
 */
#include <math.h>

#include "host/compare/explanation.h"
#include "host/compare/names.h"
#include "host/report/sections.h"
#include "lib/base/numbers.h"
#include "lib/base/text.h"

#define DIGITS 4
#define CAUSES_SHOWN 3U
#define FEW_METRICS 12U
#define FEW_WORKLOAD_ROWS 12U
/* In percent. No one is helped by hearing that a larger change could have been shown. */
#define USEFUL_DETECTABLE 50

/* The table that a metric's row goes to. With several pairs, the first that any pair asks for. */
enum table {
	TABLE_MOVED,
	TABLE_NOISY,
	TABLE_INCONCLUSIVE,
	TABLE_TOO_FEW_BOOTS,
	TABLE_EQUIVALENT,
	TABLE_EXPLANATORY,
	TABLE_NONE,
};

static const struct {
	const char *mark;
	const char *meaning;
} methods[] = {
	[METHOD_PLAIN] = {"", "Unmarked rows compare plain medians."},
	[METHOD_SAME_STATE] = {"‡", "‡ Compared in the same state of the core."},
	[METHOD_SAME_CLOCK] = {"†", "† Compared in the same state of the core, at one clock."},
	[METHOD_MEAN] = {"§", "§ Compared by the mean, which holds rare stalls."},
};

static bool has_verdicts(const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->pair_count; i++)
		if (comparison->pairs[i].compared >
		    comparison->pairs[i].verdicts[VERDICT_TOO_FEW_BOOTS])
			return true;
	return false;
}

static enum table table_of_change(const struct comparison *comparison, const struct change *change)
{
	if (change->reason)
		return TABLE_NONE;
	if (change->explanatory)
		return TABLE_EXPLANATORY;
	if (is_perf(comparison) && !name_is_of(change->name, "*") && !change_is_of_control(change))
		return TABLE_MOVED;
	if (change_is_finding(change))
		return TABLE_MOVED;
	/* Without a verdict, a quick look should still show what it can. */
	if (change->verdict == VERDICT_TOO_FEW_BOOTS)
		return comparison->names.count <= FEW_METRICS || change_moved(change)
			       ? TABLE_MOVED
			       : TABLE_TOO_FEW_BOOTS;
	if (change->verdict == VERDICT_EQUIVALENT)
		return TABLE_EQUIVALENT;
	return change_is_noisy(change) ? TABLE_NOISY : TABLE_INCONCLUSIVE;
}

static enum table table_of(const struct comparison *comparison, size_t name)
{
	enum table table = TABLE_NONE;

	for (size_t i = 0; i < comparison->pair_count; i++) {
		enum table asked = table_of_change(comparison, &comparison->pairs[i].changes[name]);

		table = asked < table ? asked : table;
	}
	return table;
}

static const char *marked_change(const struct pair *pair, const struct change *change)
{
	return phrase("%s%s%s", change_text(change),
		      change_is_finding(change) && !pair->interleaved ? "?" : "",
		      methods[change->method].mark);
}

static const char *value_text(const struct series *series, double value)
{
	return quantity_text(value, series->unit, DIGITS);
}

/*
 * A value is left out where it would not give the change beside it: if its pair uses another method
 * than the first pair, or has another base.
 */
static void add_values(struct row *row, const struct comparison *comparison, size_t name,
		       const char *(*text)(const struct series *, double))
{
	const struct change *first = &comparison->pairs[0].changes[name];
	const struct series *base = variant_find(comparison->variants, first->name);
	double shown = !first->reason ? first->base_value : base ? base->median : NAN;
	bool is_series = comparison->previous && comparison->pair_count > 1;

	row_add_many(row, base && base->count ? text(base, shown) : "-", NULL);
	for (size_t i = 0; i < comparison->pair_count; i++) {
		const struct pair *pair = &comparison->pairs[i];
		const struct change *change = &pair->changes[name];
		bool noted = comparison->pair_count > 1 && row->kind == ROW_DATA;

		if (change->reason) {
			row_add(row, change->other && change->other->failed ? "failed" : "-", NULL,
				TONE_SOFT);
			continue;
		}

		bool agrees = !is_series && fabs(change->base_value - shown) <= 0.002 * shown;

		row_add(row, agrees ? text(change->other, change->other_value) : "",
			noted ? marked_change(pair, change) : NULL,
			noted ? change_tone(change) : TONE_PLAIN);
	}
}

/* `other` goes to the column of the pair's variant. A share of 1 is the whole change. */
static void add_cause(struct grid *grid, const struct comparison *comparison, size_t pair,
		      const char *const cells[3], double share)
{
	struct row *row = grid_add(grid, ROW_PART, cells[0]);
	const char *text = phrase("%.0f%% of it", 100 * share + 0.001);

	for (size_t i = 0; i <= pair; i++)
		row_add(row, i == (comparison->previous ? pair : 0) ? cells[1] : "", NULL,
			TONE_SOFT);
	row_add(row, cells[2], comparison->pair_count > 1 ? text : NULL, TONE_SOFT);
	if (comparison->pair_count == 1)
		row_add(row, text, NULL, TONE_SOFT);
	row->bar[0] = fmin(fmax(share, 0), 1);
}

static void add_functions(struct grid *grid, const struct comparison *comparison, size_t pair,
			  const struct change *change, size_t most)
{
	struct explanation explanation;
	double others = 0;

	if (!change_explain(change, &explanation))
		return;
	for (size_t i = 0; i < explanation.count; i++) {
		const struct function_share *function = &explanation.functions[i];

		if (i >= most)
			others += function->share_percent;
		else
			add_cause(grid, comparison, pair,
				  (const char *[]){
					  function->name,
					  quantity_text(function->base, explanation.unit, 3),
					  quantity_text(function->other, explanation.unit, 3)},
				  function->share_percent / 100);
	}
	if (explanation.count > most)
		add_cause(grid, comparison, pair,
			  (const char *[]){phrase("(%s)", count_text(explanation.count - most,
								     "more function")),
					   "", ""},
			  others / 100);
	add_cause(grid, comparison, pair, (const char *[]){"(unexplained)", "", ""},
		  explanation.unexplained_percent / 100);
}

static void add_causes(struct grid *grid, const struct comparison *comparison, size_t name,
		       size_t most)
{
	for (size_t pair = 0; pair < comparison->pair_count; pair++) {
		const struct change *change = &comparison->pairs[pair].changes[name];

		if (change->reason || !change_moved(change))
			continue;

		struct trace_difference traced =
			calls_against_base(&comparison->pairs[pair], change->name);

		add_functions(grid, comparison, pair, change, most);
		for (const struct call_difference *call = traced.calls;
		     call < traced.calls + traced.count && call < traced.calls + most; call++)
			add_cause(grid, comparison, pair,
				  (const char *[]){phrase("%s()", call->name),
						   phrase("%.0f calls", call->counts[0]),
						   phrase("%.0f calls", call->counts[1])},
				  call->share * traced.coverage);
	}
}

static const char *name_with_gaps(const struct comparison *comparison, const char *name)
{
	size_t measured = 0;
	size_t boots = 0;

	for (size_t i = 0; i < comparison->variant_count; i++) {
		const struct series *series = variant_find(&comparison->variants[i], name);

		measured += series ? series->count : 0;
		boots += series && series->count ? comparison->variants[i].boot_count : 0;
	}
	return measured == boots
		       ? name
		       : phrase("%s (%u of %u boots)", name, (unsigned)measured, (unsigned)boots);
}

static void add_metric(struct grid *grid, const struct comparison *comparison, size_t name,
		       size_t causes)
{
	const struct change *change = &comparison->pairs[0].changes[name];
	struct row *row = grid_add(grid, ROW_DATA, name_with_gaps(comparison, change->name));

	row->description =
		metric_description(&comparison->variants[comparison->pair_count], change->name);
	add_values(row, comparison, name, value_text);
	if (comparison->pair_count == 1) {
		row->change = change;
		row_add(row, marked_change(comparison->pairs, change), NULL, change_tone(change));
		if (has_verdicts(comparison))
			row_add(row, interval_text(change), NULL, TONE_SOFT);
	}
	row = perf_add_row(grid, comparison, change->name);
	if (row)
		add_values(row, comparison, name, perf_value_text);
	add_causes(grid, comparison, name, causes);
}

/* What the marks and signs in this table mean. */
static const char *legend_of(const struct comparison *comparison, enum table table)
{
	bool used[COUNT_OF(methods)] = {false};
	bool has_signs = false;
	const char *legend = "";

	for (size_t name = 0; name < comparison->names.count; name++) {
		size_t pairs = table_of(comparison, name) == table ? comparison->pair_count : 0;

		for (size_t i = 0; i < pairs; i++) {
			const struct change *change = &comparison->pairs[i].changes[name];

			used[change->method] |= !change->reason;
			has_signs |= !change->reason && !change_is_finding(change);
		}
	}
	for (size_t i = METHOD_PLAIN + 1; i < COUNT_OF(methods); i++)
		legend = phrase_join(legend, " ", used[i] ? methods[i].meaning : "");
	if (*legend && used[METHOD_PLAIN])
		legend = phrase_join(legend, " ", methods[METHOD_PLAIN].meaning);
	if (is_perf(comparison) && table == TABLE_MOVED)
		legend = phrase_join(PERF_NOTE, " ", legend);
	if (has_signs && table == TABLE_MOVED)
		legend = phrase_join("A change with a sign is no finding: it may be noise.", " ",
				     legend);
	return legend;
}

static void tell_table(struct page *page, const struct comparison *comparison, enum table table,
		       enum prominence prominence, const char *title)
{
	AUTO_GRID grid = {.alignment = comparison->pair_count == 1 ? "lrrl" : "lr"};
	struct row *header = grid_add(&grid, ROW_DATA, "metric");
	const char *group = NULL;

	for (size_t i = 0; i < comparison->variant_count; i++)
		row_add_many(header, comparison->variants[i].name, NULL);
	if (comparison->pair_count == 1)
		row_add_many(header, "change", has_verdicts(comparison) ? "95% CI" : NULL, NULL);
	for (size_t name = 0; name < comparison->names.count; name++) {
		const char *own_group = group_title(comparison->names.items[name]);

		if (table_of(comparison, name) != table)
			continue;
		if (!text_equal(group, own_group))
			grid_add(&grid, ROW_GROUP, own_group);
		group = own_group;
		add_metric(&grid, comparison, name,
			   page->all || page->style == &html_style ? FUNCTIONS_LISTED
								   : CAUSES_SHOWN);
	}
	page_grid(page, prominence, title, &grid, legend_of(comparison, table));
}

/* How large a change may hide in the median inconclusive metric. */
static const char *detectable_text(const struct comparison *comparison)
{
	AUTO_FREE double *sizes =
		xcalloc(comparison->names.count * comparison->pair_count + 1, sizeof(double));
	size_t count = 0;

	for (size_t i = 0; i < comparison->pair_count; i++) {
		for (size_t name = 0; name < comparison->names.count; name++) {
			const struct change *change = &comparison->pairs[i].changes[name];

			if (table_of_change(comparison, change) == TABLE_INCONCLUSIVE &&
			    !isnan(change->detectable))
				sizes[count++] = change->detectable;
		}
	}
	if (!count || numbers_median(sizes, count) > USEFUL_DETECTABLE)
		return "";
	return phrase(" (a change of about %s would show)",
		      percent_text(numbers_median(sizes, count)));
}

static const char *table_title(const struct comparison *comparison, enum table table)
{
	static const char *const titles[] = {
		[TABLE_NOISY] = "too noisy to tell",
		[TABLE_INCONCLUSIVE] = "inconclusive",
		[TABLE_TOO_FEW_BOOTS] = "with too few boots",
		[TABLE_EXPLANATORY] = "that only explain a workload's time",
		[TABLE_NONE] = "not compared",
	};
	unsigned count = 0;

	for (size_t name = 0; name < comparison->names.count; name++)
		count += table_of(comparison, name) == table;
	if (!count)
		return "";
	if (table == TABLE_EQUIVALENT)
		return phrase("%u equivalent, within %g%%", count, comparison->margin);
	return phrase("%u %s%s", count, titles[table],
		      table == TABLE_INCONCLUSIVE ? detectable_text(comparison) : "");
}

static void count_the_rest(struct page *page, const struct comparison *comparison)
{
	const char *counts = "";
	bool any_moved = false;

	for (enum table table = TABLE_MOVED + 1; table <= TABLE_NONE; table++)
		counts = phrase_join(counts, "; ", table_title(comparison, table));
	for (size_t name = 0; name < comparison->names.count; name++)
		any_moved |= table_of(comparison, name) == TABLE_MOVED;
	if (*counts && !page->all)
		page->style->paragraph(
			page, phrase("%s: %s.", any_moved ? "The rest" : "Metrics", counts));
}

static const char *boots_lacking_text(const struct comparison *comparison)
{
	size_t of_base = comparison_boots_lacking(comparison, comparison->variants);
	const char *lacking = "";
	bool all_alike = true;

	for (size_t i = 0; i < comparison->variant_count; i++) {
		const struct compared_variant *variant = &comparison->variants[i];
		size_t boots =
			variant->boot_count ? comparison_boots_lacking(comparison, variant) : 0;

		all_alike &= boots && boots == of_base;
		if (boots)
			lacking = phrase_join(
				lacking, " and ",
				phrase("%s of %s", count_text(boots, "more boot"), variant->name));
	}
	return all_alike ? phrase("%s of each variant", count_text(of_base, "more boot")) : lacking;
}

static void advise(struct page *page, const struct comparison *comparison)
{
	const char *lacking = boots_lacking_text(comparison);

	if (*lacking)
		page->style->paragraph(page, phrase("A verdict needs %s.", lacking));
	else if (*table_title(comparison, TABLE_NOISY) && !comparison->pairs->sequential)
		page->style->paragraph(page, "To settle the noisy metrics, close other programs "
					     "and boot with --until-sure.");
	else if (*table_title(comparison, TABLE_NOISY))
		page->style->paragraph(
			page,
			"To settle the noisy metrics, close other programs and raise --budget.");
}

/* What failed, or keeps the gate from judging, is never folded. */
static void tell_not_compared(struct page *page, const struct comparison *comparison, bool gating)
{
	json_auto_t *by_reason = json_object();

	for (size_t i = 0; i < comparison->pair_count; i++) {
		for (size_t name = 0; name < comparison->names.count; name++) {
			const struct change *change = &comparison->pairs[i].changes[name];

			if (change->reason && (change->base || change->other) &&
			    gating == (change->gate != GATE_PASSES))
				reasons_add(by_reason, change->name, change->reason);
		}
	}
	page_reasons(page, gating ? SHOWN : FOLDED,
		     gating ? "Failed, or could not be judged" : "Not compared", by_reason);
}

/* Where the user timed only their own commands, those times are the subject, moved or not. */
static bool is_about_workloads(const struct comparison *comparison)
{
	size_t rows = 0;

	for (size_t i = 0; i < comparison->names.count; i++) {
		const char *name = comparison->names.items[i];

		if (!name_is_of(name, "*") && !text_after(name, "control/") &&
		    !text_after(name, "boot/"))
			return false;
		rows += name_is_of(name, "wall") ? comparison->variant_count : 0;
	}
	return rows <= FEW_WORKLOAD_ROWS;
}

static void tell_key(struct page *page, const struct comparison *comparison)
{
	AUTO_LIST key = {0};

	list_addf(&key,
		  "A change in words is a finding: over the margin of %g%%, and so clear that at "
		  "most 1 report in 20 has any such by chance.",
		  comparison->margin);
	list_add(&key, "39% faster means that the time fell by 39%, or that the rate rose by 39%.");
	list_add(&key, "Inconclusive does not mean the same: these boots cannot tell. Each "
		       "interval holds for its own metric, not for all at once.");
	for (size_t i = 0; i < comparison->pair_count && key.count == 3; i++)
		if (!comparison->pairs[i].interleaved)
			list_add(&key, "A ? marks a confounded finding: the variants were not "
				       "interleaved, so the host may have changed in between.");
	page_list(page, FOLDED, "How to read this", &key);
}

void tell_changes(struct page *page, const struct comparison *comparison)
{
	bool times_lead = is_perf(comparison) || is_about_workloads(comparison);

	tell_answer(page, comparison);
	tell_notices(page, comparison);
	tell_differences(page, comparison, true);
	tell_table(page, comparison, TABLE_MOVED, SHOWN,
		   is_perf(comparison) || !has_verdicts(comparison) ? "Metrics" : "What moved");
	count_the_rest(page, comparison);
	advise(page, comparison);
	tell_not_compared(page, comparison, true);
	if (times_lead) {
		tell_times(page, comparison, SHOWN);
		tell_dir_ratios(page, comparison, SHOWN);
	}
	tell_warnings(page, comparison);
	if (!times_lead)
		tell_times(page, comparison, DRAWN);
	tell_dirs(page, comparison, &comparison->names, DRAWN, false);
	tell_calls(page, comparison, DRAWN);
	if (!times_lead)
		tell_dir_ratios(page, comparison, FOLDED);
	for (enum table table = TABLE_MOVED + 1; table < TABLE_NONE; table++)
		tell_table(page, comparison, table, FOLDED, table_title(comparison, table));
	tell_not_compared(page, comparison, false);
	tell_differences(page, comparison, false);
	tell_key(page, comparison);
	tell_commands(page, comparison);
}
