/*
 * The parts of reports. Where a part serves `show` too, it gets a comparison with one variant and
 * no pairs.
 */
#pragma once

#include "host/report/report.h"
#include "host/report/words.h"

/* changes.c and figures.c: a whole report for people. */
void tell_changes(struct page *page, const struct comparison *comparison);
void tell_figures(struct page *page, const struct comparison *alone);

/* answer.c */
/* Each pair's headline and findings, and the best value of a sweep. */
void tell_answer(struct page *page, const struct comparison *comparison);
void tell_commands(struct page *page, const struct comparison *comparison);
/* For a terminal: the answer again, the report's path and the next command. */
void tell_last_lines(struct page *page, const struct comparison *comparison,
		     const struct report_options *options);

/* environment.c */
/* What limits the meaning of every figure: emulation, counting, another userland. */
void tell_notices(struct page *page, const struct comparison *comparison);
void tell_warnings(struct page *page, const struct comparison *comparison);
/* The machine, on one line, without what differs. */
const char *environment_text(const struct comparison *comparison);
/* Either the few that matter most, with what the variants share; or the rest, folded. */
void tell_differences(struct page *page, const struct comparison *comparison, bool main_ones);

/* dirs.c. `names` are some of the comparison's, in its order. */
/* How many times as long the work takes in each directory as on the Linux disk, in sentences. */
void tell_dir_ratios(struct page *page, const struct comparison *comparison,
		     enum prominence prominence);
void tell_dirs(struct page *page, const struct comparison *comparison,
	       const struct string_list *names, enum prominence prominence, bool by_title);
/* In times as long as on the Linux disk, for a rate too. False if the two cannot be set so. */
bool dir_slowdown(const struct compared_variant *variant, const char *metric,
		  struct dir_ratio *slowdown);

/* workloads.c */
/* Real, user, system and wait in one row. */
void tell_times(struct page *page, const struct comparison *comparison, enum prominence prominence);
/* The system calls by which a workload's directories differ. */
void tell_calls(struct page *page, const struct comparison *comparison, enum prominence prominence);
/* The calls behind a workload's longer or shorter wall time than on the Linux disk, or in the base.
 */
struct trace_difference calls_against_disk(const struct compared_variant *variant,
					   const char *metric);
struct trace_difference calls_against_base(const struct pair *pair, const char *metric);

/* perf.c */
#define PERF_NOTE "Indented: the same, as perf bench names and prints it."
bool is_perf(const struct comparison *comparison);
/* Under a metric that `perf bench` has too, adds a row in perf's terms; or returns NULL. */
struct row *perf_add_row(struct grid *grid, const struct comparison *comparison,
			 const char *metric);
const char *perf_value_text(const struct series *series, double value);

/* forest.c: the drawing of one change in HTML. The ends of the axis are logarithms of ratios. */
struct axis {
	double left;
	double right;
};

struct axis forest_axis(const struct grid *grid);
void forest_draw_scale(struct buffer *out, const struct axis *axis);
void forest_draw_change(struct buffer *out, const struct axis *axis, const struct change *change);

/* The formats for programs: of one comparison, or of `count` variants alone. */
void write_json(struct buffer *out, const struct comparison *comparisons, size_t count);
void write_csv(struct buffer *out, const struct comparison *comparisons, size_t count);
void write_benchstat(struct buffer *out, const struct comparison *comparisons, size_t count);
