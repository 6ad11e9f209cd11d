#include "host/cli/command.h"
#include "host/compare/sources.h"
#include "host/report/table.h"
#include "lib/os/file.h"
#include "lib/result/reader.h"

static bool show_file(const char *path, struct error *error)
{
	struct result *result = result_load(path, error);

	if (!result)
		return false;
	report_result(result, stdout);
	result_free(result);
	return true;
}

static bool show_dir(const char *path, struct error *error)
{
	AUTO_LIST paths = {0};
	AUTO_SOURCES variants = {0};

	list_add(&paths, path);
	if (!sources_load(&variants, &paths, error))
		return false;
	for (size_t i = 0; i < variants.count; i++) {
		fputs(i ? "\n" : "", stdout);
		report_variant(&variants.items[i], stdout);
	}
	return true;
}

static int run_show(struct arguments *arguments)
{
	struct error error;

	arguments_read(arguments, NULL);
	if (!arguments->operands.count)
		usage_error(arguments, "show needs a result file, or a directory of them");

	const char *path = arguments->operands.items[0];
	bool shown =
		os_path_kind(path) == PATH_DIR ? show_dir(path, &error) : show_file(path, &error);

	return shown ? EXIT_DONE : bad_input(&error);
}

COMMAND(.name = "show", .summary = "Print a result as a table", .run = run_show, .rank = 30,
	.usage = "RESULT", .most_operands = 1,
	.about = "Prints a result file as a table. For a directory of results, prints the median "
		 "and the spread of its boots.")
