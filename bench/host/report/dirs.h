/* Tables that set the measured directories side by side. */
#pragma once

#include "host/report/page.h"

struct dir_source {
	/* Metric names in the order of reports. Those without a directory are passed over. */
	const struct string_list *names;
	/* Each metric has a row for each variant. With no variant's name, it has one row. */
	const struct string_list *variants;
	/* The caller of these frees what they return. */
	char *(*cell)(const void *context, size_t name, size_t variant);
	char *(*unit)(const void *context, size_t name);
	const void *context;
};

/* Prints nothing if fewer than `least_dirs` were measured. */
void dirs_print(const struct page *page, const char *title, const struct dir_source *source,
		size_t least_dirs);

/* Adds a title row to the grid if `name` is of another group than `previous`, which may be NULL. */
void grid_start_group(struct grid *grid, const char *previous, const char *name);
