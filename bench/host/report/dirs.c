#include "host/report/dirs.h"

#include "lib/base/text.h"
#include "host/compare/names.h"

#define FOLDERS_IN_A_TABLE 3U

void grid_start_group(struct grid *grid, const char *previous, const char *name)
{
	AUTO_FREE char *before = previous ? name_group(previous) : NULL;
	AUTO_FREE char *group = name_group(name);

	if (!text_equal(before, group))
		list_add(grid_add_row(grid), group);
}

static void find_folders(struct string_list *folders, const struct string_list *names)
{
	for (size_t i = 0; i < names->count; i++) {
		const char *folder = name_folder(names->items[i]);

		if (folder && !list_contains(folders, folder))
			list_add(folders, folder);
	}
	if (folders->count)
		qsort(folders->items, folders->count, sizeof(char *), folder_order_of_items);
}

/* The names from `first` up to the returned one differ only in their folder. */
static size_t end_of_stem(const struct string_list *names, size_t first)
{
	AUTO_FREE char *stem = name_without_folder(names->items[first]);
	size_t end = first + 1;

	for (; end < names->count; end++) {
		AUTO_FREE char *next = name_without_folder(names->items[end]);

		if (!text_equal(stem, next))
			break;
	}
	return end;
}

static size_t find_in_folder(const struct string_list *names, size_t first, size_t end,
			     const char *folder)
{
	while (first < end && !text_equal(name_folder(names->items[first]), folder))
		first++;
	return first;
}

static void add_rows(struct grid *grid, const struct folder_source *source, size_t first,
		     size_t end, const struct string_list *folders)
{
	AUTO_FREE char *stem = name_without_folder(source->names->items[first]);
	AUTO_FREE char *unit = source->unit(source->context, first);

	for (size_t side = 0; side == 0 || side < source->sides->count; side++) {
		struct string_list *row = grid_add_row(grid);

		list_add_many(row, side ? "" : stem, side ? "" : unit, NULL);
		if (source->sides->count)
			list_add(row, source->sides->items[side]);
		for (size_t i = 0; i < folders->count; i++) {
			size_t name = find_in_folder(source->names, first, end, folders->items[i]);
			AUTO_FREE char *cell =
				name < end ? source->cell(source->context, name, side) : NULL;

			list_add(row, cell ? cell : "-");
		}
	}
}

static void print_table(const struct page *page, const struct folder_source *source,
			const struct string_list *folders)
{
	const struct string_list *names = source->names;
	AUTO_GRID grid = {.alignment = source->sides->count ? "lllr" : "llr"};
	struct string_list *header = grid_add_row(&grid);
	const char *previous = NULL;

	list_add_many(header, "metric", "unit", source->sides->count ? "side" : NULL, NULL);
	list_extend(header, folders);
	for (size_t first = 0, end; first < names->count; first = end) {
		bool in_table = false;

		end = end_of_stem(names, first);
		for (size_t i = 0; i < folders->count; i++)
			in_table |= find_in_folder(names, first, end, folders->items[i]) < end;
		if (!in_table)
			continue;
		grid_start_group(&grid, previous, names->items[first]);
		add_rows(&grid, source, first, end, folders);
		previous = names->items[first];
	}
	page->style->grid(page->out, &grid);
}

void folders_print(const struct page *page, const char *title, const struct folder_source *source,
		   size_t least_folders)
{
	AUTO_LIST folders = {0};

	find_folders(&folders, source->names);
	if (folders.count < least_folders)
		return;
	page->style->heading(page->out, title);
	for (size_t first = 0; first < folders.count; first += FOLDERS_IN_A_TABLE) {
		AUTO_LIST some = {0};

		for (size_t i = first; i < folders.count && some.count < FOLDERS_IN_A_TABLE; i++)
			list_add(&some, folders.items[i]);
		print_table(page, source, &some);
	}
}
