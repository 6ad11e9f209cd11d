#include "host/report/calls.h"

#include <math.h>

#include "host/compare/names.h"
#include "host/compare/traces.h"

/* One end of a difference. Without a variant, the other end is shown alone. */
struct place {
	const struct traced_variant *variant;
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

	return end->variant ? end->variant->value(end->variant, metric) : 0;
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
	const json_t *from = ends[0].variant
				     ? traces_find(ends[0].variant->traces, workload, ends[0].dir)
				     : NULL;
	const json_t *to = traces_find(ends[1].variant->traces, workload, ends[1].dir);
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

static void print_workload(const struct page *page, const struct traced_variant *variant,
			   const char *workload, json_t *by_dir)
{
	AUTO_LIST dirs = {0};
	const char *dir;
	json_t *trace;

	json_object_foreach(by_dir, dir, trace)
		list_add(&dirs, dir);
	if (!dirs.count)
		return;
	qsort(dirs.items, dirs.count, sizeof(char *), dir_order_of_items);

	/* The disk is what users weigh a share against; memory is only the floor. */
	const char *first = json_object_get(by_dir, "root") ? "root" : dirs.items[0];
	bool alone = dirs.count == 1;

	for (size_t i = 0; i < dirs.count; i++) {
		dir = dirs.items[i];
		if (alone ? variant->name != NULL
			  : json_object_get(by_dir, dir) == json_object_get(by_dir, first))
			continue;

		struct place ends[2] = {{alone ? NULL : variant, first, first},
					{variant, dir, dir}};
		AUTO_FREE char *title = xformat("%s%s%s%s%s", dir, alone ? "" : " against ",
						alone ? "" : first, variant->name ? ", under " : "",
						variant->name ? variant->name : "");

		print_calls(page, title, workload, ends);
	}
}

void calls_between_dirs(const struct page *page, const struct traced_variant *variant)
{
	const char *workload;
	json_t *by_dir;

	json_object_foreach(variant->traces, workload, by_dir)
		print_workload(page, variant, workload, by_dir);
}

void calls_between_variants(const struct page *page, const struct traced_variant *base,
			    const struct traced_variant *other, const char *workload,
			    const char *dir)
{
	struct place ends[2] = {{base, dir, base->name}, {other, dir, other->name}};
	AUTO_FREE char *title = xformat("%s against %s, in %s", other->name, base->name, dir);

	print_calls(page, title, workload, ends);
}
