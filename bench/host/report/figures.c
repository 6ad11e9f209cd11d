/* One variant or one result alone: its figures, with nothing to compare them to. */
#include <math.h>
#include <string.h>

#include "host/compare/facts.h"
#include "host/compare/names.h"
#include "host/compare/warnings.h"
#include "host/report/sections.h"
#include "host/report/table.h"
#include "lib/base/numbers.h"
#include "lib/base/text.h"

struct short_text spread_text(const struct series *series)
{
	return percent_text(
		series->count < 2 ? NAN : 100 * numbers_spread(series->values, series->count));
}

static void tell_machine(const struct page *page, const struct compared_variant *variant)
{
	static const char *const facts[][3] = {
		{"Linux ", "kernel.release", ""},
		{"", "platform", ""},
		{"WSL ", "wsl.version", ""},
		{"", "arch", ""},
		{"", "cpu.model", ""},
		{"", "cpu.count", " CPUs"},
		{"", "profile", " profile"},
	};
	AUTO_LIST parts = {0};

	for (size_t i = 0; i < COUNT_OF(facts); i++) {
		AUTO_FREE char *text = variant_fact_text(variant, facts[i][1]);

		if (variant_fact(variant, facts[i][1]))
			list_addf(&parts, "%s%s%s", facts[i][0], text, facts[i][2]);
	}

	AUTO_FREE char *line = list_join(&parts, ", ");
	AUTO_FREE char *memory = variant_fact_text(variant, "memory.total_bytes");
	AUTO_FREE char *image = variant_fact_text(variant, "image.id");

	page_say(page, "%s, %.1f GiB, image %.12s", line, strtod(memory, NULL) / (1 << 30), image);
}

static void tell_lead(const struct page *page, const struct compared_variant *variant)
{
	size_t boots = variant->boot_count;
	unsigned measured = 0;
	unsigned failed = 0;

	for (size_t i = 0; i < variant->series_count; i++) {
		measured += variant->series[i].count > 0;
		failed += !variant->series[i].count && variant->series[i].failed;
	}

	AUTO_FREE char *title =
		xformat("%s: %s%s%s, %u measured, %u skipped, %u failed", variant->name,
			boots > 1 ? count_text(boots, "boot").text : "", boots > 1 ? " from " : "",
			variant->boots[0].started, measured,
			(unsigned)variant->series_count - measured - failed, failed);

	page->style->heading(page->out, title);
	tell_machine(page, variant);
	if (variant_has_fact(variant, "emulated", "true"))
		page_say(page, EMULATED_NOTICE);
	if (variant->partial_count)
		page_say(page, "PARTIAL: a run ended early, so metrics or samples are missing.");
}

static void tell_plain_metrics(const struct page *page, const struct comparison *alone,
			       const char *values)
{
	AUTO_GRID grid = {.alignment = "lrlrrl"};
	const char *previous = NULL;

	list_add_many(grid_add_row(&grid), "metric", "median", "unit", "spread", values, "better",
		      NULL);
	for (size_t i = 0; i < alone->names.count; i++) {
		const struct series *series = variant_find(alone->variants, alone->names.items[i]);

		if (!series->count || series->conflict || name_dir(series->name))
			continue;
		grid_start_group(&grid, previous, series->name);
		previous = series->name;
		list_add_many(grid_add_row(&grid), series->name, number_text(series->median).text,
			      series->unit, spread_text(series).text,
			      short_format("%u", (unsigned)series->count).text,
			      better_name(series->better), NULL);
	}
	if (previous)
		page->style->grid(page->out, &grid);
}

static void tell_dir_kinds(const struct page *page, const struct compared_variant *variant)
{
	AUTO_LIST kinds = {0};
	const char *key;
	json_t *values;

	json_object_foreach(variant->facts, key, values) {
		if (!text_matches("dir.*.type", key))
			continue;

		const char *label = text_after(key, "dir.");
		int length = (int)(strlen(label) - strlen(".type"));
		AUTO_FREE char *path_key = xformat("dir.%.*s.path", length, label);
		AUTO_FREE char *path = variant_fact_text(variant, path_key);
		AUTO_FREE char *type = variant_fact_text(variant, key);

		list_addf(&kinds, "%.*s is %s at %s", length, label, type, path);
	}

	AUTO_FREE char *line = list_join(&kinds, "; ");

	if (kinds.count)
		page_say(page, "Directories: %s", line);
}

static void tell_unmeasured(const struct page *page, const struct comparison *alone, bool failed)
{
	json_auto_t *by_reason = json_object();

	for (size_t i = 0; i < alone->names.count; i++) {
		const struct series *series = variant_find(alone->variants, alone->names.items[i]);

		if (series->conflict && !failed)
			reasons_add(by_reason, series->name,
				    "its definition differs between the results");
		else if (failed ? series->failed : !series->count && !series->failed)
			reasons_add(by_reason, series->name, series->reason);
	}
	page_reasons_section(page, failed ? "Failed" : "Skipped", by_reason);
}

static void tell_figures(const struct compared_variant *variant, const char *values, FILE *out)
{
	struct page page = {&terminal_style, out};
	struct comparison alone = {.variants = variant, .variant_count = 1};

	for (size_t i = 0; i < variant->series_count; i++)
		list_add(&alone.names, variant->series[i].name);
	if (alone.names.count)
		qsort(alone.names.items, alone.names.count, sizeof(char *), name_order_of_items);
	facts_mismatched(variant, 1, &alone.warnings);
	warnings_of_variant(variant, &alone.warnings);
	warnings_of_results(variant, 1, &alone.warnings);
	tell_lead(&page, variant);
	tell_plain_metrics(&page, &alone, values);
	tell_dirs(&page, &alone, "By directory: median and spread", 1);
	tell_dir_kinds(&page, variant);
	tell_calls(&page, &alone);
	tell_unmeasured(&page, &alone, false);
	tell_unmeasured(&page, &alone, true);
	page_list_section(&page, "Warnings", &alone.warnings);
	fprintf(out, "Spread is the interquartile range of the %s, as a share of their median.\n",
		values);
	list_free(&alone.names);
	list_free(&alone.warnings);
}

void report_variant(const struct compared_variant *variant, FILE *out)
{
	if (variant->boot_count)
		tell_figures(variant, "boots", out);
	else
		page_say(&(struct page){&terminal_style, out}, "%s: no boot gave a result.",
			 variant->name);
}

/* One result is shown as a variant whose values are the samples. */
void report_result(const struct result *result, FILE *out)
{
	struct compared_variant variant = {.name = xstrdup(result->label)};

	variant_add(&variant, result, NULL);
	variant_finish(&variant);
	for (size_t i = 0; i < variant.series_count; i++) {
		struct series *series = &variant.series[i];
		const struct metric *metric = result_find_metric(result, series->name);

		series->count = metric->sample_count;
		series->values = xreallocarray(series->values, series->count + 1, sizeof(double));
		for (size_t j = 0; j < series->count; j++)
			series->values[j] = metric->samples[j];
	}
	tell_figures(&variant, "samples", out);
	compared_variant_free(&variant);
}
