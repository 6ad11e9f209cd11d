#include "host/report/dirs.h"

#include "host/compare/names.h"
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

static void add_rows(struct grid *grid, const struct dir_source *source, size_t first, size_t end,
		     const struct string_list *dirs)
{
	AUTO_FREE char *stem = name_without_dir(source->names->items[first]);
	AUTO_FREE char *unit = source->unit(source->context, first);

	for (size_t variant = 0; variant == 0 || variant < source->variants->count; variant++) {
		struct string_list *row = grid_add_row(grid);

		list_add_many(row, variant ? "" : stem, variant ? "" : unit, NULL);
		if (source->variants->count)
			list_add(row, source->variants->items[variant]);
		for (size_t i = 0; i < dirs->count; i++) {
			size_t name = find_in_dir(source->names, first, end, dirs->items[i]);
			AUTO_FREE char *cell =
				name < end ? source->cell(source->context, name, variant) : NULL;

			list_add(row, cell ? cell : "-");
		}
	}
}

static void print_table(const struct page *page, const struct dir_source *source,
			const struct string_list *dirs)
{
	const struct string_list *names = source->names;
	AUTO_GRID grid = {.alignment = source->variants->count ? "lllr" : "llr"};
	struct string_list *header = grid_add_row(&grid);
	const char *previous = NULL;

	list_add_many(header, "metric", "unit", source->variants->count ? "variant" : NULL, NULL);
	list_extend(header, dirs);
	for (size_t first = 0, end; first < names->count; first = end) {
		bool in_table = false;

		end = end_of_stem(names, first);
		for (size_t i = 0; i < dirs->count; i++)
			in_table |= find_in_dir(names, first, end, dirs->items[i]) < end;
		if (!in_table)
			continue;
		grid_start_group(&grid, previous, names->items[first]);
		add_rows(&grid, source, first, end, dirs);
		previous = names->items[first];
	}
	page->style->grid(page->out, &grid);
}

void dirs_print(const struct page *page, const char *title, const struct dir_source *source,
		size_t least_dirs)
{
	AUTO_LIST dirs = {0};

	find_dirs(&dirs, source->names);
	if (dirs.count < least_dirs)
		return;
	page->style->heading(page->out, title);
	for (size_t first = 0; first < dirs.count; first += DIRS_IN_A_TABLE) {
		AUTO_LIST some = {0};

		for (size_t i = first; i < dirs.count && some.count < DIRS_IN_A_TABLE; i++)
			list_add(&some, dirs.items[i]);
		print_table(page, source, &some);
	}
}
