
#include "host/compare/names.h"
#include "host/report/sections.h"
#include "lib/base/text.h"

#define DIRS_IN_A_TABLE 3U

void grid_start_group(struct grid *grid, const char *previous, const char *name)
{
	AUTO_FREE char *before = previous ? name_group(previous) : NULL;
	AUTO_FREE char *group = name_group(name);

	if (!text_equal(before, group))
		list_add(grid_add_row(grid), group);
}

static void find_dirs(struct string_list *dirs, const struct string_list *names)
{
	for (size_t i = 0; i < names->count; i++) {
		const char *dir = name_dir(names->items[i]);

		if (dir && !list_contains(dirs, dir))
			list_add(dirs, dir);
	}
	if (dirs->count)
		qsort(dirs->items, dirs->count, sizeof(char *), dir_order_of_items);
}

/* The names from `first` up to the returned one differ only in their directory. */
static size_t end_of_stem(const struct string_list *names, size_t first)
{
	AUTO_FREE char *stem = name_without_dir(names->items[first]);
	size_t end = first + 1;

	for (; end < names->count; end++) {
		AUTO_FREE char *next = name_without_dir(names->items[end]);

		if (!text_equal(stem, next))
			break;
	}
	return end;
}

static size_t find_in_dir(const struct string_list *names, size_t first, size_t end,
			  const char *dir)
{
	while (first < end && !text_equal(name_dir(names->items[first]), dir))
		first++;
	return first;
}

static char *cell_text(const struct comparison *comparison, size_t name, size_t variant)
{
	const struct series *series =
		variant_find(&comparison->variants[variant], comparison->names.items[name]);
	const struct pair *pair = variant ? &comparison->pairs[variant - 1] : NULL;
	const struct change *change = pair ? &pair->changes[name] : NULL;

	if (!series || !series->count)
		return xstrdup(!series ? "-" : series->failed ? "failed" : "skipped");
	if (series->conflict || (change && change->reason && change->base && change->base->count))
		return xstrdup("other work");
	if (change && change->verdict <= VERDICT_BETTER)
		return xformat("(%s) %s", verdict_text(pair, change).text,
			       number_text(series->median).text);
	if (!comparison->pair_count)
		return xformat("%s %6s", number_text(series->median).text,
			       spread_text(series).text);
	return xstrdup(number_text(series->median).text);
}

static void add_rows(struct grid *grid, const struct comparison *comparison, size_t first,
		     size_t end, const struct string_list *dirs)
{
	AUTO_FREE char *stem = name_without_dir(comparison->names.items[first]);
	const struct series *any = NULL;

	for (size_t i = 0; !any; i++)
		any = variant_find(&comparison->variants[i], comparison->names.items[first]);
	for (size_t variant = 0; variant < comparison->variant_count; variant++) {
		struct string_list *row = grid_add_row(grid);

		list_add_many(row, variant ? "" : stem, variant ? "" : any->unit,
			      comparison->pair_count ? comparison->variants[variant].name : NULL,
			      NULL);
		for (size_t i = 0; i < dirs->count; i++) {
			size_t name = find_in_dir(&comparison->names, first, end, dirs->items[i]);
			AUTO_FREE char *cell =
				name < end ? cell_text(comparison, name, variant) : NULL;

			list_add(row, cell ? cell : "-");
		}
	}
}

static void print_table(const struct page *page, const struct comparison *comparison,
			const struct string_list *dirs)
{
	const struct string_list *names = &comparison->names;
	AUTO_GRID grid = {.alignment = comparison->pair_count ? "lllr" : "llr"};
	struct string_list *header = grid_add_row(&grid);
	const char *previous = NULL;

	list_add_many(header, "metric", "unit", comparison->pair_count ? "variant" : NULL, NULL);
	list_extend(header, dirs);
	for (size_t first = 0, end; first < names->count; first = end) {
		bool in_table = false;

		end = end_of_stem(names, first);
		for (size_t i = 0; i < dirs->count; i++)
			in_table |= find_in_dir(names, first, end, dirs->items[i]) < end;
		if (!in_table)
			continue;
		grid_start_group(&grid, previous, names->items[first]);
		add_rows(&grid, comparison, first, end, dirs);
		previous = names->items[first];
	}
	page->style->grid(page->out, &grid);
}

void tell_dirs(const struct page *page, const struct comparison *comparison, const char *title,
	       size_t least_dirs)
{
	AUTO_LIST dirs = {0};

	find_dirs(&dirs, &comparison->names);
	if (dirs.count < least_dirs)
		return;
	page->style->heading(page->out, title);
	for (size_t first = 0; first < dirs.count; first += DIRS_IN_A_TABLE) {
		AUTO_LIST some = {0};

		for (size_t i = first; i < dirs.count && some.count < DIRS_IN_A_TABLE; i++)
			list_add(&some, dirs.items[i]);
		print_table(page, comparison, &some);
	}
}
