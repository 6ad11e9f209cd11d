#include "host/report/page.h"

#include <math.h>
#include <string.h>

struct string_list *grid_add_row(struct grid *grid)
{
	if (!(grid->count & (grid->count - 1)))
		grid->rows = xreallocarray(grid->rows, 2 * grid->count + 1, sizeof(*grid->rows));
	grid->rows[grid->count] = (struct string_list){0};
	return &grid->rows[grid->count++];
}

bool grid_aligns_right(const struct grid *grid, size_t column)
{
	size_t last = strlen(grid->alignment) - 1;

	return grid->alignment[column < last ? column : last] == 'r';
}

void grid_free(struct grid *grid)
{
	for (size_t i = 0; i < grid->count; i++)
		list_free(&grid->rows[i]);
	free(grid->rows);
}

void page_list_section(const struct page *page, const char *title, const struct string_list *items)
{
	if (!items->count)
		return;
	page->style->heading(page->out, title);
	page->style->list(page->out, items);
}

void page_grid_section(const struct page *page, const char *title, const struct grid *grid)
{
	if (grid->count < 2)
		return;
	page->style->heading(page->out, title);
	page->style->grid(page->out, grid);
}

void reasons_add(json_t *by_reason, const char *metric, const char *reason)
{
	if (!json_object_get(by_reason, reason))
		json_object_set_new_nocheck(by_reason, reason, json_object());
	json_object_set_new_nocheck(json_object_get(by_reason, reason), metric, json_null());
}

void page_reasons_section(const struct page *page, const char *title, json_t *by_reason)
{
	AUTO_LIST items = {0};
	const char *reason;
	json_t *metrics;

	json_object_foreach(by_reason, reason, metrics) {
		AUTO_LIST names = {0};
		const char *name;
		json_t *unused;

		json_object_foreach(metrics, name, unused)
			list_add(&names, name);

		AUTO_FREE char *joined = list_join(&names, ", ");

		list_addf(&items, "%s: %s", joined, reason);
	}
	page_list_section(page, title, &items);
}

void page_say(const struct page *page, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = xvformat(format, arguments);
	va_end(arguments);
	page->style->paragraph(page->out, text);
}

struct short_text short_format(const char *format, ...)
{
	struct short_text made;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(made.text, sizeof(made.text), format, arguments);
	va_end(arguments);
	return made;
}

struct short_text number_text(double value)
{
	double size = fabs(value);

	if (isnan(value))
		return short_format("-");
	if (size < 1e-4 || size >= 1e12)
		return short_format("%.4g", value);
	return short_format("%.*f", size >= 1000 ? 0 : 3 - (int)floor(log10(size)), value);
}

struct short_text percent_text(double percent)
{
	if (!isfinite(percent))
		return short_format("-");
	if (fabs(percent) >= 1e7)
		return short_format("%.1e%%", percent);
	return short_format("%.*f%%", fabs(percent) < 100, percent);
}

struct short_text change_text(double percent)
{
	if (!isfinite(percent) || fabs(percent) < 0.05)
		return percent_text(fabs(percent));
	return short_format("%s%s", percent > 0 ? "+" : "", percent_text(percent).text);
}

struct short_text count_text(size_t count, const char *noun)
{
	return short_format("%u %s%s", (unsigned)count, noun, count == 1 ? "" : "s");
}
