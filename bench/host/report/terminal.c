
#include <string.h>

#include "host/report/formats.h"
#include "host/report/sections.h"
#include "lib/base/text.h"
#include "lib/base/unicode.h"
#include "lib/os/log.h"

#define COLUMNS 100U
#define GAP 2U
#define NARROWEST_COLUMN 2U

/* East Asian scripts and emoji take two columns. Erring on the wide side only folds sooner. */
static size_t character_width(uint32_t character)
{
	return (character >= 0x1100 && character < 0x1160) ||
			       (character >= 0x2E80 && character != UNICODE_REPLACEMENT)
		       ? 2
		       : 1;
}

static size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += character_width(utf8_next(&text));
	return width;
}

/* Splits the text into lines, after a space, comma or slash where there is one. */
static void fold(struct string_list *lines, const char *text, size_t width)
{
	AUTO_FREE char *clean = utf8_printable(text);

	for (const char *start = clean; *start; start += strspn(start, " ")) {
		const char *end = start;
		const char *space = NULL;
		const char *mark = NULL;
		size_t used = 0;

		for (const char *next = start; *next; end = next) {
			uint32_t character = utf8_next(&next);

			space = character == ' ' && end > start ? end : space;
			used += character_width(character);
			if (used > width && end > start)
				break;
			mark = character == '/' || character == ',' ? next : mark;
		}
		if (*end && (space || mark))
			end = space ? space : mark;
		list_addf(lines, "%.*s", (int)(end - start), start);
		start = end;
	}
}

static void print_folded(FILE *out, const char *bullet, const char *text)
{
	AUTO_LIST lines = {0};

	fold(&lines, text, COLUMNS - strlen(bullet));
	for (size_t i = 0; i < lines.count; i++)
		fprintf(out, "%*s%s\n", (int)strlen(bullet), i ? "" : bullet, lines.items[i]);
}

static void print_heading(FILE *out, const char *text)
{
	bool bold = log_use_colour(out);

	fputs(bold ? "\033[1m" : "", out);
	print_folded(out, "== ", text);
	fputs(bold ? "\033[0m" : "", out);
}

static void print_paragraph(FILE *out, const char *text)
{
	print_folded(out, "", text);
	fputc('\n', out);
}

static void print_list(FILE *out, const struct string_list *items)
{
	for (size_t i = 0; i < items->count; i++)
		print_folded(out, "- ", items->items[i]);
	fputc('\n', out);
}

/* Each column gets what its cells need; then the widest gives way until the table fits. */
static size_t *column_widths(const struct grid *grid)
{
	size_t columns = grid->rows[0].count;
	size_t *widths = xcalloc(columns, sizeof(*widths));

	for (const struct string_list *row = grid->rows; row < grid->rows + grid->count; row++) {
		for (size_t i = 0; row->count > 1 && i < row->count; i++) {
			AUTO_FREE char *clean = utf8_printable(row->items[i]);
			size_t width = text_width(clean);

			if (width > widths[i])
				widths[i] = width < COLUMNS ? width : COLUMNS;
		}
	}
	for (;;) {
		size_t total = GAP * (columns - 1);
		size_t widest = 0;

		for (size_t i = 0; i < columns; i++) {
			total += widths[i];
			widest = widths[i] >= widths[widest] ? i : widest;
		}
		if (total <= COLUMNS || widths[widest] <= NARROWEST_COLUMN)
			return widths;
		widths[widest]--;
	}
}

static void print_line(FILE *out, const struct grid *grid, const struct grid *cells, size_t line,
		       const size_t *widths)
{
	size_t spaces = 0;

	for (size_t i = 0; i < cells->count; i++) {
		const char *text = line < cells->rows[i].count ? cells->rows[i].items[line] : "";
		size_t width = text_width(text);
		size_t padding = widths[i] > width ? widths[i] - width : 0;
		size_t before = grid_aligns_right(grid, i) ? padding : 0;

		spaces += before;
		if (*text) {
			fprintf(out, "%*s%s", (int)spaces, "", text);
			spaces = 0;
		}
		spaces += padding - before + GAP;
	}
	fputc('\n', out);
}

static void print_row(FILE *out, const struct grid *grid, const struct string_list *row,
		      const size_t *widths)
{
	AUTO_GRID cells = {0};
	size_t height = 0;

	for (size_t i = 0; i < row->count; i++) {
		struct string_list *lines = grid_add_row(&cells);

		fold(lines, row->items[i], widths[i]);
		height = lines->count > height ? lines->count : height;
	}
	for (size_t line = 0; line < height; line++)
		print_line(out, grid, &cells, line, widths);
}

/* A group's name starts each of its rows, so a blank line is title enough. */
static void print_grid(FILE *out, const struct grid *grid)
{
	AUTO_FREE size_t *widths = column_widths(grid);

	for (size_t i = 0; i < grid->count; i++) {
		if (grid->rows[i].count > 1)
			print_row(out, grid, &grid->rows[i], widths);
		else if (i > 1)
			fputc('\n', out);
	}
	fputc('\n', out);
}

const struct page_style terminal_style = {
	.heading = print_heading,
	.paragraph = print_paragraph,
	.list = print_list,
	.grid = print_grid,
	.command = print_paragraph,
};

void report_text(const struct comparison *comparison, FILE *out)
{
	tell_comparison(&(struct page){&terminal_style, out}, comparison);
}
