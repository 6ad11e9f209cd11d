/* What the reports for people say, in the order in which they say it. */
#pragma once

#include "host/compare/comparison.h"
#include "host/report/page.h"

/* "on against off: 3 worse, 1 better, of 50 metrics". */
NEVER_NULL char *pair_headline(const struct pair *pair);
/* The sentences under the headline: what the counts mean, and what the data could have shown. */
void tell_method(const struct page *page, const struct comparison *comparison,
		 const struct pair *pair);
/* Warnings, and what differed between the environments. */
void tell_context(const struct page *page, const struct comparison *comparison);
/* Directories side by side, system calls, metrics not compared, the command, and the key. */
void tell_details(const struct page *page, const struct comparison *comparison);
/* All of it, with the metrics as tables. */
void tell_comparison(const struct page *page, const struct comparison *comparison);

/* "worse", with "?" after it if it is confounded. */
struct short_text verdict_text(const struct pair *pair, const struct change *change);
struct short_text change_size_text(const struct change *change);
/* "+1.0% to +3.0%". */
struct short_text interval_text(const struct change *change);
/* "3 of 5 and 5 of 5 boots" if any boot lacks the metric; else empty. */
struct short_text gaps_text(const struct pair *pair, const struct change *change);

/* A table with a column for each directory; nothing if fewer than `least_dirs` were measured. */
void tell_dirs(const struct page *page, const struct comparison *comparison, const char *title,
	       size_t least_dirs);
/* Where workloads' time went: variant against base, and directory against directory. */
void tell_calls(const struct page *page, const struct comparison *comparison);
/* Adds a title row to the grid if `name` is of another group than `previous`, which may be NULL. */
void grid_start_group(struct grid *grid, const char *previous, const char *name);
/* "2.5%": the interquartile range as a share of the median. */
struct short_text spread_text(const struct series *series);
