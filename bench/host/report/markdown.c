/* GitHub's Markdown, for pasting into a bug report. */
#include <ctype.h>
#include <string.h>

#include "host/report/formats.h"
#include "host/report/sections.h"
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

static void print_text(FILE *out, const char *text)
{
	AUTO_FREE char *clean = utf8_printable(text);
	const char *start = clean + strspn(clean, " ");

	for (const char *at = start; *at; at++) {
		if (needs_escape(start, at))
			fputc('\\', out);
		fputc(*at, out);
		/* GitHub would link "#1" in a kernel's version to an issue, and notify "@name". */
		if ((*at == '#' || *at == '@') && isalnum((unsigned char)at[1]))
			fputs("<!---->", out);
	}
}

static void print_paragraph(FILE *out, const char *text)
{
	print_text(out, text);
	fputs("\n\n", out);
}

static void print_heading(FILE *out, const char *text)
{
	fputs("### ", out);
	print_paragraph(out, text);
}

static void print_list(FILE *out, const struct string_list *items)
{
	for (size_t i = 0; i < items->count; i++) {
		fputs("- ", out);
		print_text(out, items->items[i]);
		fputc('\n', out);
	}
	fputc('\n', out);
}

static void print_row(FILE *out, const struct string_list *row, size_t columns)
{
	const char *emphasis = row->count == 1 && *row->items[0] ? "**" : "";

	for (size_t i = 0; i < columns; i++) {
		fputs("| ", out);
		if (i >= row->count)
			continue;
		fputs(emphasis, out);
		print_text(out, row->items[i]);
		fprintf(out, "%s ", emphasis);
	}
	fputs("|\n", out);
}

static void print_grid(FILE *out, const struct grid *grid)
{
	size_t columns = grid->rows[0].count;

	print_row(out, &grid->rows[0], columns);
	for (size_t i = 0; i < columns; i++)
		fputs(grid_aligns_right(grid, i) ? "|--:" : "|---", out);
	fputs("|\n", out);
	for (size_t i = 1; i < grid->count; i++)
		print_row(out, &grid->rows[i], columns);
	fputc('\n', out);
}

/* No text can end an indented block. */
static void print_command(FILE *out, const char *text)
{
	AUTO_FREE char *clean = utf8_printable(text);

	fprintf(out, "    %s\n\n", clean);
}

void report_markdown(const struct comparison *comparison, FILE *out)
{
	static const struct page_style style = {print_heading, print_paragraph, print_list,
						print_grid, print_command};
	struct page page = {&style, out};

	tell_comparison(&page, comparison);
}
