/* What a report is made of, whatever its format. Each style escapes the text that it is given. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "lib/base/list.h"

#define EMULATED_NOTICE                                                                            \
	"EMULATED: these figures time an emulator, and say little about real hardware."
#define TRACED_NOTICE                                                                              \
	"Traced times come from a separate pass that tracing slows down: read their shares, not "  \
	"their size. Calls that only wait for another task, such as wait4 and futex, are left "    \
	"out."

/* A table. Its first row is the header; a row of one cell is the title of the rows after it. */
struct grid {
	struct string_list *rows;
	size_t count;
	/* "l" or "r" for each column; the last letter holds for the rest. */
	const char *alignment;
};

/* The pointer holds until the next row is added. */
NEVER_NULL struct string_list *grid_add_row(struct grid *grid);
bool grid_aligns_right(const struct grid *grid, size_t column);
void grid_free(struct grid *grid);

#define AUTO_GRID __attribute__((cleanup(grid_free))) struct grid

struct page_style {
	void (*heading)(FILE *out, const char *text);
	void (*paragraph)(FILE *out, const char *text);
	void (*list)(FILE *out, const struct string_list *items);
	void (*grid)(FILE *out, const struct grid *grid);
	void (*command)(FILE *out, const char *text);
};

/* Plain text that fits 100 columns. What is too long is folded, never cut. */
extern const struct page_style terminal_style;

struct page {
	const struct page_style *style;
	FILE *out;
};

/* A heading with its list, or with its table; nothing if there are no items, or no rows. */
void page_list_section(const struct page *page, const char *title, const struct string_list *items);
void page_grid_section(const struct page *page, const char *title, const struct grid *grid);
/* Metrics with one reason share an item: a missing directory would otherwise fill the screen. */
void reasons_add(json_t *by_reason, const char *metric, const char *reason);
void page_reasons_section(const struct page *page, const char *title, json_t *by_reason);
void page_say(const struct page *page, const char *format, ...) PRINTF_LIKE(2, 3);

/* Short texts that need no freeing: `number_text(1.5).text` lasts to the end of its statement. */
struct short_text {
	char text[64];
};

struct short_text short_format(const char *format, ...) PRINTF_LIKE(1, 2);
/* Four significant digits, or all those before the point. "-" for NAN, here and below. */
struct short_text number_text(double value);
/* "2.5%", and with its sign, "+2.5%". */
struct short_text percent_text(double percent);
struct short_text change_text(double percent);
/* "1 boot", "2 boots". */
struct short_text count_text(size_t count, const char *noun);
