/* GitHub's Markdown, for pasting into a bug report. */
#include <ctype.h>
#include <string.h>

#include "host/report/page.h"
#include "lib/base/unicode.h"

/* Ordinary words are left alone, since a mailing list shows the source as it is. */
static bool needs_escape(const char *text, const char *at)
{
	size_t digits = strspn(text, "0123456789");

	if (*at == '_')
		return at == text || !isalnum((unsigned char)at[-1]) ||
		       !isalnum((unsigned char)at[1]);
	if (at == text + digits && (at[1] == ' ' || at[1] == *at) &&
	    strchr(digits ? ".)" : "-+=", *at))
		return true;
	return strchr("\\`*[]<>|~&$", *at) || (*at == '#' && (at == text || at[-1] == ' '));
}

static void put(struct page *page, const char *before, const char *text, const char *after)
{
	AUTO_FREE char *clean = utf8_printable(text);
	const char *start = clean + strspn(clean, " ");

	buffer_add(&page->text, before);
	for (const char *at = start; *at; at++) {
		buffer_printf(&page->text, needs_escape(start, at) ? "\\%c" : "%c", *at);
		/* GitHub would link "#1" in a kernel's version to an issue, and notify "@name". */
		if ((*at == '#' || *at == '@') && isalnum((unsigned char)at[1]))
			buffer_add(&page->text, "<!---->");
	}
	buffer_add(&page->text, after);
}

static void put_title(struct page *page, const char *text)
{
	put(page, "## ", text, "\n\n");
}

static void put_heading(struct page *page, const char *text)
{
	put(page, "### ", text, "\n\n");
}

static void put_paragraph(struct page *page, const char *text)
{
	put(page, "", text, "\n\n");
}

static void put_notice(struct page *page, const char *text)
{
	put(page, "> ", text, "\n\n");
}

/* No text can end an indented block. */
static void put_command(struct page *page, const char *text)
{
	AUTO_FREE char *clean = utf8_printable(text);

	buffer_printf(&page->text, "    %s\n\n", clean);
}

static void put_list(struct page *page, const struct string_list *items)
{
	for (size_t i = 0; i < items->count; i++)
		put(page, "- ", items->items[i], "\n");
	buffer_add(&page->text, "\n");
}

/* An item for each group. */
static void put_findings(struct page *page, const struct grid *grid)
{
	for (const struct row *row = grid->rows; row < grid->rows + grid->count; row++) {
		if (*row->cells[0].text)
			put(page, row == grid->rows ? "- **" : "\n- **", row->cells[0].text, ":**");
		put(page, row->kind == ROW_PART ? "\n- " : " ", row->cells[1].text, ".");
	}
	buffer_add(&page->text, "\n\n");
}

static void put_row(struct page *page, const struct row *row, size_t columns)
{
	for (size_t i = 0; i < columns; i++) {
		struct cell cell = i < row->count ? row->cells[i] : (struct cell){.text = ""};
		const char *bold = cell.tone >= TONE_WORSE ? "**" : "";

		buffer_add(&page->text, !i && row->kind == ROW_PART ? "| ↳ " : "| ");
		if (cell.note)
			put(page, "", cell.text, *cell.text ? ", " : "");
		put(page, bold, cell.note ? cell.note : cell.text, phrase("%s ", bold));
	}
	buffer_add(&page->text, "|\n");
}

static void put_grid(struct page *page, const struct grid *grid)
{
	size_t columns = grid->rows->count;

	put_row(page, grid->rows, columns);
	for (size_t i = 0; i < columns; i++)
		buffer_add(&page->text, grid_aligns_right(grid, i) ? "|--:" : "|---");
	buffer_add(&page->text, "|\n");
	for (size_t i = 1; i < grid->count; i++)
		if (grid->rows[i].kind != ROW_GROUP)
			put_row(page, &grid->rows[i], columns);
	buffer_add(&page->text, "\n");
}

/* The titles of folds are our own words, so they need no escape for HTML. */
static void put_fold(struct page *page, const char *title)
{
	buffer_printf(&page->text,
		      title ? "<details><summary>%s</summary>\n\n" : "%s</details>\n\n",
		      title ? title : "");
}

const struct page_style markdown_style = {
	.title = put_title,
	.heading = put_heading,
	.paragraph = put_paragraph,
	.notice = put_notice,
	.command = put_command,
	.list = put_list,
	.findings = put_findings,
	.grid = put_grid,
	.fold = put_fold,
};
