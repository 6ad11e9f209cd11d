
#include <math.h>

#include "host/compare/names.h"
#include "host/report/sections.h"
#include "lib/base/text.h"

/* One end of a difference. Without a variant, the other end is shown alone. */
struct place {
	const struct compared_variant *variant;
	const char *dir;
	const char *title;
};

static void add_seconds(struct string_list *row, const struct place ends[2], const double *seconds)
{
	if (ends[0].variant)
		list_addf(row, "%.4f", seconds[0]);
	list_addf(row, "%.4f", seconds[1]);
	if (ends[0].variant)
		list_addf(row, "%+.4f", seconds[1] - seconds[0]);
}

static void add_header(struct grid *grid, const struct place ends[2])
{
	struct string_list *row = grid_add_row(grid);

	list_add(row, "seconds");
	if (ends[0].variant)
		list_add_many(row, ends[0].title, ends[1].title, "difference", NULL);
	else
		list_add(row, ends[1].title);
	list_add_many(row, "share", "calls", NULL);
}

static double measured(const struct place *end, const char *workload, const char *figure)
{
	AUTO_FREE char *metric = name_of_workload(workload, figure, end->dir);
	const struct series *series = end->variant ? variant_find(end->variant, metric) : NULL;

	return series && !series->conflict ? series->median : end->variant ? NAN : 0;
}

static void add_split(struct grid *grid, const char *workload, const struct place ends[2])
{
	static const char *const figures[] = {"wall", "user", "system", "wait"};

	for (size_t i = 0; i < COUNT_OF(figures); i++) {
		double seconds[] = {measured(&ends[0], workload, figures[i]),
				    measured(&ends[1], workload, figures[i])};

		if (isnan(seconds[0]) || isnan(seconds[1]))
			continue;

		struct string_list *row = grid_add_row(grid);

		list_addf(row, "measured %s", figures[i]);
		add_seconds(row, ends, seconds);
		list_add_many(row, "", "", NULL);
	}
}

static void print_calls(const struct page *page, const char *title, const char *workload,
			const struct place ends[2])
{
	const struct trace *from =
		ends[0].variant ? traces_find(&ends[0].variant->traces, workload, ends[0].dir)
				: NULL;
	const struct trace *to = traces_find(&ends[1].variant->traces, workload, ends[1].dir);
	double wall = measured(&ends[1], workload, "wall") - measured(&ends[0], workload, "wall");
	struct trace_difference difference = traces_explain(from, to, wall);
	AUTO_FREE char *heading = xformat("Where the time of %s went: %s", workload, title);
	AUTO_GRID grid = {.alignment = "lr"};

	add_header(&grid, ends);
	add_split(&grid, workload, ends);
	for (size_t i = 0; i < difference.count; i++) {
		const struct call_difference *call = &difference.calls[i];
		struct string_list *row = grid_add_row(&grid);

		list_addf(row, "traced %s", call->name);
		add_seconds(row, ends, call->seconds);
		list_addf(row, "%.0f%%", 100 * call->share);
		if (from && round(call->counts[0]) != round(call->counts[1]))
			list_addf(row, "%.0f to %.0f", call->counts[0], call->counts[1]);
		else
			list_addf(row, "%.0f", call->counts[1]);
	}
	page_grid_section(page, heading, &grid);
	if (difference.disagrees)
		page_say(page, "The traced time moved the other way, so no call accounts for this "
			       "difference.");
}

static void tell_calls_of_pair(const struct page *page, const struct pair *pair)
{
	for (size_t i = 0; i < pair->base->traces.count; i++) {
		const struct trace *trace = &pair->base->traces.items[i];
		struct place ends[2] = {{pair->base, trace->dir, pair->base->name},
					{pair->other, trace->dir, pair->other->name}};
		AUTO_FREE char *title = xformat("%s against %s, in %s", pair->other->name,
						pair->base->name, trace->dir);

		if (!isnan(pair_traced_difference(pair, trace->workload, trace->dir)))
			print_calls(page, title, trace->workload, ends);
	}
}

/* The disk is what users weigh a share against. Without it, a trace is shown alone. */
static void tell_calls_in_dir(const struct page *page, const struct compared_variant *variant,
			      const struct trace *trace, bool only_variant)
{
	bool against_disk = !text_equal(trace->dir, "root") &&
			    traces_find(&variant->traces, trace->workload, "root");
	struct place ends[2] = {{against_disk ? variant : NULL, "root", "root"},
				{variant, trace->dir, trace->dir}};
	AUTO_FREE char *title =
		xformat("%s%s%s%s", trace->dir, against_disk ? " against root" : "",
			only_variant ? "" : ", under ", only_variant ? "" : variant->name);
	size_t dirs = 0;

	for (size_t i = 0; i < variant->traces.count; i++)
		dirs += text_equal(variant->traces.items[i].workload, trace->workload);
	if (against_disk || (only_variant && (dirs == 1 || !text_equal(trace->dir, "root"))))
		print_calls(page, title, trace->workload, ends);
}

void tell_calls(const struct page *page, const struct comparison *comparison)
{
	size_t traces = 0;

	for (size_t i = 0; i < comparison->pair_count; i++)
		tell_calls_of_pair(page, &comparison->pairs[i]);
	for (size_t i = 0; i < comparison->variant_count; i++) {
		const struct compared_variant *variant = &comparison->variants[i];

		for (size_t j = 0; j < variant->traces.count; j++, traces++)
			tell_calls_in_dir(page, variant, &variant->traces.items[j],
					  !comparison->pair_count);
	}
	if (traces)
		page_say(page, TRACED_NOTICE);
}
