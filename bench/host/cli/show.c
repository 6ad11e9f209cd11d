#include "host/cli/command.h"
#include "host/compare/sources.h"
#include "host/report/table.h"
#include "lib/os/file.h"
#include "lib/os/log.h"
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
	const char *path = NULL;
	struct error error;

	while (arguments_remain(arguments))
		if (path || !take_operand(arguments, &path))
			reject_argument(arguments);
	if (!path)
		usage_error(arguments, "show needs a result file, or a directory of them");
	if (os_path_kind(path) == PATH_DIR ? show_dir(path, &error) : show_file(path, &error))
		return EXIT_DONE;
	log_error("%s", error.message);
	return EXIT_BAD_INPUT;
}

COMMAND(.name = "show", .summary = "Print a result as a table", .run = run_show, .rank = 30,
	.help = "usage: guestbench show RESULT\n\n"
		"Prints a result file as a table. For a directory of results, prints the median "
		"and "
		"the\n"
		"spread of its boots.\n")
