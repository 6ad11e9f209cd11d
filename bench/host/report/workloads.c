/* Where a workload's time went: user, system and wait, and its system calls. */
#include <math.h>

#include "host/compare/names.h"
#include "host/report/sections.h"
#include "lib/base/text.h"

#define CALLS_SHOWN 4U

static const char *const figures[] = {"wall", "user", "system", "wait"};

static const char *figure_of(const char *metric, const char *figure, const char *dir)
{
	return phrase_of(name_of_workload(phrase_of(name_workload(metric)), figure, dir));
}

static double seconds_of(const struct compared_variant *variant, const char *metric)
{
	const struct series *series = variant_find(variant, metric);

	return series && !series->conflict ? series->median : NAN;
}

static const struct change *find_change(const struct comparison *comparison, size_t variant,
					const char *metric)
{
	for (size_t i = 0; variant && i < comparison->names.count; i++)
		if (text_equal(comparison->names.items[i], metric))
			return &comparison->pairs[variant - 1].changes[i];
	return NULL;
}

/* The bar holds seconds until the table is complete. */
static void add_times(struct row *row, const struct comparison *comparison, size_t variant,
		      const char *metric)
{
	for (size_t i = 0; i < COUNT_OF(figures); i++) {
		const char *name = figure_of(metric, figures[i], name_dir(metric));
		const struct change *change = find_change(comparison, variant, name);
		struct cell *cell =
			row_add_figure(row, variant_find(&comparison->variants[variant], name));

		if (change && !change->reason)
			*cell = (struct cell){
				quantity_text(change->other_value, change->other->unit, 3),
				change_text(change), change_tone(change), 0};
		else if (i || comparison->pair_count)
			*cell = (struct cell){.text = cell->text};
		if (i)
			row->bar[i - 1] = fmax(seconds_of(&comparison->variants[variant], name), 0);
	}
}

/* The rows of one workload share a scale. */
static void scale_bars(struct grid *grid, size_t first)
{
	double longest = 0;

	for (const struct row *row = grid->rows + first; row < grid->rows + grid->count; row++)
		longest = fmax(longest, row->bar[0] + row->bar[1] + row->bar[2]);
	for (struct row *row = grid->rows + first; row < grid->rows + grid->count; row++)
		for (size_t i = 0; longest > 0 && i < BAR_PARTS; i++)
			row->bar[i] /= longest;
}

static bool is_timed(const struct comparison *comparison, const char *metric)
{
	for (size_t i = 0; i < comparison->variant_count; i++)
		if (!isnan(seconds_of(&comparison->variants[i], metric)))
			return true;
	return false;
}

/* True for the first of a workload's times in a directory: a filter may have left out the wall. */
static bool starts_row(const struct comparison *comparison, const char *metric)
{
	for (size_t i = 0; name_is_of(metric, "*") && name_dir(metric) && i < COUNT_OF(figures);
	     i++) {
		const char *name = figure_of(metric, figures[i], name_dir(metric));

		if (list_contains(&comparison->names, name))
			return text_equal(name, metric) && is_timed(comparison, metric);
	}
	return false;
}

void tell_times(struct page *page, const struct comparison *comparison, enum prominence prominence)
{
	AUTO_GRID grid = {.alignment = "lr", .legend = {"user", "system", "wait"}};
	const char *previous = NULL;
	size_t first = 1;

	row_add_many(grid_add(&grid, ROW_DATA, "workload"), "real", "user", "system", "wait", NULL);
	for (size_t i = 0; i < comparison->names.count; i++) {
		const char *metric = comparison->names.items[i];

		if (!starts_row(comparison, metric))
			continue;

		const char *title = metric_title(comparison->variants,
						 figure_of(metric, "wall", name_dir(metric)));
		const char *label =
			phrase("%s, %s", title, dir_title(comparison->variants, name_dir(metric)));

		if (!text_equal(title, previous)) {
			scale_bars(&grid, first);
			first = grid.count;
		}
		previous = title;
		if (comparison->pair_count)
			grid_add(&grid, ROW_DATA, label);
		for (size_t variant = 0; variant < comparison->variant_count; variant++)
			add_times(comparison->pair_count
					  ? grid_add(&grid, ROW_PART,
						     comparison->variants[variant].name)
					  : grid_add(&grid, ROW_DATA, label),
				  comparison, variant, metric);
	}
	scale_bars(&grid, first);
	page_grid(page, prominence, "Workloads", &grid, NULL);
}

struct trace_difference calls_against_disk(const struct compared_variant *variant,
					   const char *metric)
{
	const char *workload = phrase_of(name_workload(metric));
	const struct trace *disk = traces_find(&variant->traces, workload, "root");
	const struct trace *trace = traces_find(&variant->traces, workload, name_dir(metric));
	double longer = seconds_of(variant, metric) -
			seconds_of(variant, figure_of(metric, "wall", "root"));

	return disk && trace ? traces_explain(disk, trace, longer) : (struct trace_difference){0};
}

struct trace_difference calls_against_base(const struct pair *pair, const char *metric)
{
	const char *workload = phrase_of(name_workload(metric));
	const char *dir = name_dir(metric);
	double longer = dir && name_is_of(metric, "wall")
				? pair_traced_difference(pair, workload, dir)
				: NAN;

	if (isnan(longer))
		return (struct trace_difference){0};
	return traces_explain(traces_find(&pair->base->traces, workload, dir),
			      traces_find(&pair->other->traces, workload, dir), longer);
}

/* Against the Linux disk if that was traced and clearly differs; otherwise the trace alone. */
static void add_calls(struct grid *grid, const struct compared_variant *variant,
		      const struct trace *trace, const char *lead, size_t most)
{
	const char *metric = phrase_of(name_of_workload(trace->workload, "wall", trace->dir));
	struct dir_ratio slowdown;
	bool against = dir_slowdown(variant, metric, &slowdown) &&
		       traces_find(&variant->traces, trace->workload, "root") &&
		       !(slowdown.low <= 1 && slowdown.high >= 1);
	struct trace_difference traced =
		against ? calls_against_disk(variant, metric) : traces_explain(NULL, trace, NAN);
	size_t dirs = 0;

	for (size_t i = 0; i < variant->traces.count; i++)
		dirs += text_equal(variant->traces.items[i].workload, trace->workload);
	/* Memory is only the floor, and a trace alone only matters if there is no other. */
	if (most < CALLS_LISTED &&
	    (against ? dirs > 2 && text_equal(trace->dir, "tmpfs") : dirs > 1))
		return;
	grid_add(grid, ROW_DATA,
		 phrase("%s%s %s%s", lead, metric_title(variant, metric),
			dir_place(variant, trace->dir),
			traced.disagrees ? ": no call accounts for the gap" : ""));
	for (size_t i = 0; i < traced.count && i < most; i++) {
		const struct call_difference *call = &traced.calls[i];
		struct row *row = grid_add(grid, ROW_PART, call->name);

		row->bar[0] = call->share * traced.coverage;
		row_add_many(row, quantity_text(round(call->counts[1]), "count", 3),
			     phrase("%.0f%%", 100 * row->bar[0]),
			     against ? "of the gap to the Linux disk" : "of the time in calls",
			     NULL);
	}
}

void tell_calls(struct page *page, const struct comparison *comparison, enum prominence prominence)
{
	AUTO_GRID grid = {.alignment = "lrrl"};

	row_add_many(grid_add(&grid, ROW_DATA, "workload and call"), "calls", "share", "", NULL);
	for (size_t i = 0; i < comparison->variant_count; i++) {
		const struct compared_variant *variant = &comparison->variants[i];

		for (size_t j = 0; j < variant->traces.count; j++) {
			const struct trace *trace = &variant->traces.items[j];

			if (list_contains(&comparison->names,
					  phrase_of(name_of_workload(trace->workload, "wall",
								     trace->dir))))
				add_calls(&grid, variant, trace,
					  comparison->pair_count ? phrase("%s: ", variant->name)
								 : "",
					  page->all ? CALLS_LISTED : CALLS_SHOWN);
		}
	}
	page_grid(page, prominence, "System calls", &grid,
		  "From a separate, traced pass, without calls that only wait for another task.");
}
