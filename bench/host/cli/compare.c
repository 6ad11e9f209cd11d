#include "host/cli/compare.h"

#include <string.h>

#include "host/cli/command.h"
#include "host/compare/facts.h"
#include "host/compare/sources.h"
#include "host/report/formats.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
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

/* An "after" can always be measured with the userland of the "before". */
static bool refuse_mismatch(const struct sources *sources)
{
	const struct compared_variant *base = sources->items;
	AUTO_LIST lines = {0};

	facts_mismatched(sources->items, sources->count, &lines);
	if (!lines.count)
		return false;
	for (size_t i = 0; i < lines.count; i++)
		log_error("%s", lines.items[i]);
	log_note("Such results do not measure the same work. `guestbench compare "
		 "--allow-mismatch` compares them anyway.");

	AUTO_FREE char *dir = os_absolute_path(base->path);
	AUTO_FREE char *out = path_parent(dir);
	AUTO_FREE char *image = base->image ? path_join(out, path_name(base->image)) : NULL;

	if (image && os_path_kind(image) == PATH_FILE && text_after(lines.items[0], "the images"))
		log_note("To measure the same work as %s, boot with --image %s", base->name, image);
	return true;
}

static bool refuse_idle_filter(const struct comparison *comparison,
			       const struct string_list *filters)
{
	for (size_t i = 0; i < filters->count; i++) {
		bool selects = false;

		for (size_t name = 0; name < comparison->names.count; name++)
			selects |= text_matches(filters->items[i], comparison->names.items[name]);
		if (!selects) {
			log_error("--filter %s: no metric of these results has such a name",
				  filters->items[i]);
			return true;
		}
	}
	return false;
}

static int print_comparison(const struct comparison *comparison, const struct format *format,
			    bool gated)
{
	enum gate gate = gated ? comparison_gate(comparison) : GATE_PASSES;

	format->write(comparison, stdout);
	fflush(stdout);
	for (size_t i = 0; format->bare && i < comparison->warnings.count; i++)
		log_warning("%s", comparison->warnings.items[i]);
	for (size_t i = 0; gated && i < comparison->pair_count; i++) {
		const struct pair *pair = &comparison->pairs[i];

		if (pair->gate_reason)
			log_warning("--fail-if-worse %s %s: %s",
				    pair->lost ? "fails" : "cannot judge", pair->other->name,
				    pair->gate_reason);
	}
	return gate == GATE_FAILS ? EXIT_REGRESSION : gate == GATE_PASSES ? EXIT_DONE : 4;
}

static int compare_paths(const struct string_list *paths, const struct compare_options *options,
			 const struct format *format)
{
	AUTO_SOURCES sources = {0};
	struct error error;

	if (!sources_load(&sources, paths, &error) ||
	    (sources.count < 2 &&
	     !error_set(&error,
			"%s is one variant, and compare needs two; `guestbench show` prints one",
			paths->items[0]))) {
		log_error("%s", error.message);
		return EXIT_BAD_INPUT;
	}
	/* They come last. `boot` never compares them with named variants either. */
	while (paths->count == 1 && !sources.items[1].plain &&
	       sources.items[sources.count - 1].plain) {
		log_note("%s holds plain boots, which are left out",
			 sources.items[--sources.count].path);
		compared_variant_free(&sources.items[sources.count]);
	}
	if (!options->allow_mismatch && refuse_mismatch(&sources))
		return EXIT_BAD_INPUT;

	struct comparison *comparison = comparison_new(sources.items, sources.count, options);
	int status = refuse_idle_filter(comparison, &options->filters)
			     ? EXIT_BAD_INPUT
			     : print_comparison(comparison, format, options->fail_if_worse);

	comparison_free(comparison);
	return status;
}

int compare_and_gate(const struct string_list *paths, const struct compare_options *options,
		     bool json)
{
	return compare_paths(paths, options, &formats[json ? FORMAT_JSON : FORMAT_TEXT]);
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
	struct compare_options options = {.margin = DEFAULT_MARGIN_PERCENT};
	AUTO_LIST paths = {0};
	int format = FORMAT_TEXT;
	const char *text;

	while (arguments_remain(arguments)) {
		if (take_flag(arguments, "--fail-if-worse"))
			options.fail_if_worse = true;
		else if (take_flag(arguments, "--allow-mismatch"))
			options.allow_mismatch = true;
		else if (take_value(arguments, "--filter", &text))
			list_add(&options.filters, text);
		else if (take_operand(arguments, &text))
			list_add(&paths, text);
		else if (!take_choice(arguments, "--format", FORMAT_NAMES, &format) &&
			 !take_margin(arguments, &options.margin))
			reject_argument(arguments);
	}
	if (!paths.count)
		usage_error(arguments,
			    "compare needs two result files or directories, the base first");

	int status = compare_paths(&paths, &options, &formats[format]);

	list_free(&options.filters);
	return status;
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
