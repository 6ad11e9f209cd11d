#include "host/report/table.h"

#include <math.h>
#include <string.h>

#include "host/compare/facts.h"
#include "host/compare/names.h"
#include "host/compare/traces.h"
#include "host/compare/warnings.h"
#include "host/report/calls.h"
#include "host/report/dirs.h"
#include "host/report/terminal.h"
#include "lib/base/numbers.h"
#include "lib/base/text.h"

static void add_fact(struct string_list *facts, const struct result *result, const char *prefix,
		     const char *key)
{
	if (result_fact(result, key))
		list_addf(facts, "%s%s", prefix, result_fact(result, key));
}

static void print_machine(const struct page *page, const struct result *result)
{
	double cpus = result_fact_number(result, "cpu.count");
	double memory = result_fact_number(result, "memory.total_bytes");
	AUTO_LIST facts = {0};

	add_fact(&facts, result, "Linux ", "kernel.release");
	add_fact(&facts, result, "", "platform");
	add_fact(&facts, result, "WSL ", "wsl.version");
	add_fact(&facts, result, "", "arch");
	add_fact(&facts, result, "", "cpu.model");
	if (cpus > 0)
		list_addf(&facts, "%.0f CPU%s", cpus, cpus > 1 ? "s" : "");
	if (memory > 0)
		list_addf(&facts, "%.1f GiB", memory / (1 << 30));
	list_addf(&facts, "%s profile", result->profile);
	list_addf(&facts, "image %.12s", result->image_id);

	AUTO_FREE char *line = list_join(&facts, ", ");

	page_say(page, "%s", line);
}

static void print_lead(const struct page *page, const struct result *result, size_t boots)
{
	AUTO_FREE char *title =
		xformat("%s: %s%s%s, %u measured, %u skipped, %u failed", result->label,
			boots > 1 ? count_text(boots, "boot").text : "", boots > 1 ? " from " : "",
			result->started, (unsigned)result_count_metrics(result, METRIC_MEASURED),
			(unsigned)result_count_metrics(result, METRIC_SKIPPED),
			(unsigned)result_count_metrics(result, METRIC_FAILED));

	page->style->heading(page->out, title);
	print_machine(page, result);
	if (result_fact_flag(result, "emulated"))
		page_say(page, EMULATED_NOTICE);
	if (result->partial)
		page_say(page, "PARTIAL: a run ended early, so metrics or samples are missing.");
}

static struct short_text spread_text(const struct metric *metric)
{
	if (metric->sample_count < 2)
		return percent_text(NAN);
	return percent_text(100 * numbers_spread(metric->samples, metric->sample_count));
}

static void print_plain_metrics(const struct page *page, const struct metric *metrics, size_t count,
				size_t boots)
{
	AUTO_GRID grid = {.alignment = "lrlrrl"};
	const char *previous = NULL;

	list_add_many(grid_add_row(&grid), "metric", "median", "unit", "spread",
		      boots > 1 ? "boots" : "samples", "better", NULL);
	for (const struct metric *metric = metrics; metric < metrics + count; metric++) {
		if (metric->status != METRIC_MEASURED || name_dir(metric->name))
			continue;
		grid_start_group(&grid, previous, metric->name);
		previous = metric->name;

		struct string_list *row = grid_add_row(&grid);

		list_add_many(row, metric->name, number_text(metric_value(metric)).text,
			      metric->unit, spread_text(metric).text, NULL);
		list_addf(row, "%u", (unsigned)metric->sample_count);
		list_add(row, better_name(metric->better));
	}
	if (previous)
		page->style->grid(page->out, &grid);
}

static char *dir_cell(const void *context, size_t name, size_t variant)
{
	const struct metric *metric = (const struct metric *)context + name;

	(void)variant;
	if (metric->status != METRIC_MEASURED)
		return xstrdup(metric_status_name(metric->status));
	return xformat("%s %6s", number_text(metric_value(metric)).text, spread_text(metric).text);
}

static char *dir_unit(const void *context, size_t name)
{
	return xstrdup(((const struct metric *)context)[name].unit);
}

static void print_dir_kinds(const struct page *page, const struct result *result)
{
	AUTO_LIST kinds = {0};
	const char *key;
	json_t *type;

	json_object_foreach(result->environment, key, type) {
		if (!text_matches("dir.*.type", key) || !json_is_string(type))
			continue;

		const char *label = text_after(key, "dir.");
		int length = (int)(strlen(label) - strlen(".type"));
		AUTO_FREE char *path_key = xformat("dir.%.*s.path", length, label);
		const char *path = result_fact(result, path_key);

		list_addf(&kinds, "%.*s is %s%s%s", length, label, json_string_value(type),
			  path ? " at " : "", path ? path : "");
	}

	AUTO_FREE char *line = list_join(&kinds, "; ");

	if (kinds.count)
		page_say(page, "Directories: %s", line);
}

static void print_dirs(const struct page *page, const struct metric *metrics, size_t count)
{
	AUTO_LIST names = {0};
	struct string_list no_variants = {0};
	struct dir_source source = {&names, &no_variants, dir_cell, dir_unit, metrics};

	for (size_t i = 0; i < count; i++)
		list_add(&names, metrics[i].name);
	dirs_print(page, "By directory: median and spread", &source, 1);
}

static double value_in_result(const struct traced_variant *variant, const char *name)
{
	const struct metric *metric = result_find_metric(variant->context, name);

	return metric && metric->status == METRIC_MEASURED ? metric_value(metric) : NAN;
}

static void print_traces(const struct page *page, const struct result *result)
{
	json_auto_t *traces = json_object();
	struct traced_variant variant = {
		.traces = traces, .value = value_in_result, .context = result};

	traces_add(traces, result);
	calls_between_dirs(page, &variant);
	if (json_object_size(traces))
		page_say(page, TRACED_NOTICE);
}

static void print_unmeasured(const struct page *page, const struct metric *metrics, size_t count,
			     enum metric_status status, const char *title)
{
	json_auto_t *by_reason = json_object();

	for (const struct metric *metric = metrics; metric < metrics + count; metric++)
		if (metric->status == status)
			reasons_add(by_reason, metric->name, metric->reason);
	page_reasons_section(page, title, by_reason);
}

static void print_table(const struct result *summary, size_t boots, struct string_list *warnings,
			FILE *out)
{
	struct page page = {&terminal_style, out};
	size_t count = summary->metric_count;
	AUTO_FREE struct metric *sorted = xcalloc(count + 1, sizeof(*sorted));

	for (size_t i = 0; i < count; i++)
		sorted[i] = summary->metrics[i];
	qsort(sorted, count, sizeof(*sorted), name_order_of_items);
	print_lead(&page, summary, boots);
	print_plain_metrics(&page, sorted, count, boots);
	print_dirs(&page, sorted, count);
	print_dir_kinds(&page, summary);
	print_traces(&page, summary);
	print_unmeasured(&page, sorted, count, METRIC_SKIPPED, "Skipped");
	print_unmeasured(&page, sorted, count, METRIC_FAILED, "Failed");
	for (size_t i = 0; i < summary->warnings.count; i++)
		list_add(warnings, summary->warnings.items[i].text);
	page_list_section(&page, "Warnings", warnings);
	fprintf(out, "Spread is the interquartile range of the %s, as a share of their median.\n",
		boots > 1 ? "boots" : "samples");
}

void report_result(const struct result *result, FILE *out)
{
	AUTO_LIST warnings = {0};

	print_table(result, 1, &warnings, out);
}

void report_variant(const struct compared_variant *variant, FILE *out)
{
	struct result *summary = variant_summary(variant);
	AUTO_LIST warnings = {0};

	facts_mismatched(variant, 1, &warnings);
	warnings_of_variant(variant, &warnings);
	warnings_of_results(variant, 1, &warnings);
	print_table(summary, variant->boot_count, &warnings, out);
	result_free(summary);
}
