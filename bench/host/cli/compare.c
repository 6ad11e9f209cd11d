#include "host/cli/compare.h"

#include <string.h>

#include "host/cli/command.h"
#include "host/compare/facts.h"
#include "host/compare/sources.h"
#include "host/report/formats.h"
#include "lib/base/text.h"
#include "lib/os/log.h"

#define FORMAT_NAMES "text|markdown|json|csv|benchstat|html"
#define FORMAT_TEXT 0
#define FORMAT_JSON 2

struct format {
	void (*write)(const struct comparison *comparison, FILE *out);
	/* Its data has no place for warnings, so they go to standard error. */
	bool bare;
};

static const struct format formats[] = {
	{report_text, false}, {report_markdown, false}, {report_json, false},
	{report_csv, true},   {report_benchstat, true}, {report_html, false},
};

struct options {
	int format;
	double margin;
	bool allow_mismatch;
	bool fail_if_worse;
};

static bool refuse_mismatch(const struct sources *variants)
{
	AUTO_LIST lines = {0};

	facts_mismatched(variants->items, variants->count, &lines);
	for (size_t i = 0; i < lines.count; i++)
		log_error("%s", lines.items[i]);
	if (lines.count)
		log_note("Such results do not measure the same work. `guestbench compare "
			 "--allow-mismatch` compares them anyway.");
	return lines.count > 0;
}

static int compare_variants(const struct sources *variants, const struct options *options)
{
	if (!options->allow_mismatch && refuse_mismatch(variants))
		return EXIT_BAD_INPUT;

	const struct format *format = &formats[options->format];
	struct comparison *comparison =
		comparison_new(variants->items, variants->count, options->margin);
	bool worse = comparison_count(comparison, VERDICT_WORSE) > 0;

	format->write(comparison, stdout);
	for (size_t i = 0; format->bare && i < comparison->warnings.count; i++)
		log_warning("%s", comparison->warnings.items[i]);
	if (options->fail_if_worse && comparison_count(comparison, VERDICT_TOO_FEW_BOOTS))
		log_warning("--fail-if-worse cannot judge the metrics that have too few boots");
	comparison_free(comparison);
	return worse && options->fail_if_worse ? EXIT_REGRESSION : EXIT_DONE;
}

static bool load(struct sources *variants, const struct string_list *paths)
{
	struct error error;
	bool loaded = sources_load(variants, paths, &error);

	if (!loaded)
		log_error("%s", error.message);
	return loaded;
}

int compare_and_print(const struct string_list *paths, bool json)
{
	struct options options = {.format = json ? FORMAT_JSON : FORMAT_TEXT,
				  .margin = DEFAULT_MARGIN_PERCENT};
	AUTO_SOURCES variants = {0};

	return load(&variants, paths) ? compare_variants(&variants, &options) : EXIT_BAD_INPUT;
}

static bool take_margin(struct arguments *arguments, double *margin)
{
	const char *text;

	if (!take_value(arguments, "--margin", &text))
		return false;

	AUTO_FREE char *number = xstrndup(text, strlen(text) - text_ends_with(text, "%"));

	if (!text_to_double(number, margin) || *margin < 0 || *margin >= 100)
		usage_error(arguments,
			    "--margin %s: it takes a percentage from 0 to under 100, such as 2.5",
			    text);
	return true;
}

static int run_compare(struct arguments *arguments)
{
	struct options options = {.margin = DEFAULT_MARGIN_PERCENT};
	AUTO_LIST paths = {0};
	AUTO_SOURCES variants = {0};
	const char *path;

	while (arguments_remain(arguments)) {
		if (take_flag(arguments, "--fail-if-worse"))
			options.fail_if_worse = true;
		else if (take_flag(arguments, "--allow-mismatch"))
			options.allow_mismatch = true;
		else if (take_operand(arguments, &path))
			list_add(&paths, path);
		else if (!take_choice(arguments, "--format", FORMAT_NAMES, &options.format) &&
			 !take_margin(arguments, &options.margin))
			reject_argument(arguments);
	}
	if (!paths.count)
		usage_error(arguments,
			    "compare needs two result files or directories, the base first");
	if (!load(&variants, &paths))
		return EXIT_BAD_INPUT;
	if (variants.count < 2)
		usage_error(
			arguments,
			"%s is one variant, and compare needs two; `guestbench show` prints one",
			paths.items[0]);
	return compare_variants(&variants, &options);
}

COMMAND(.name = "compare", .summary = "Say which differences between results are real",
	.run = run_compare, .rank = 40,
	.help = "usage: guestbench compare BASE OTHER... [OPTION]...\n"
		"       guestbench compare DIR [OPTION]...\n\n"
		"Sets each OTHER against BASE. Each is a result file or a directory of them, one "
		"for "
		"each boot;\n"
		"a verdict takes at least 4 boots of each variant. DIR is the --out of `guestbench "
		"boot`, and its\n"
		"first variant is the base.\n\n"
		"  --format FORMAT   text (the default), markdown, json, csv, benchstat or html\n"
		"  --margin PERCENT  changes up to this size do not count (default 2)\n"
		"  --fail-if-worse   exit with status 3 if any metric is worse\n"
		"  --allow-mismatch  compare results of different images, profiles or "
		"architectures\n")
