#include "cli/command.h"
#include "os/log.h"
#include "report/table.h"
#include "result/reader.h"

static int run_show(struct arguments *arguments)
{
	const char *path = NULL;
	struct error error;

	while (arguments_remain(arguments))
		if (path || !take_operand(arguments, &path))
			reject_argument(arguments);
	if (!path)
		usage_error(arguments, "show needs a result file");

	struct result *result = result_load(path, &error);

	if (!result) {
		log_error("%s", error.message);
		return EXIT_BAD_INPUT;
	}
	report_result(result, stdout);
	result_free(result);
	return EXIT_DONE;
}

COMMAND(.name = "show", .summary = "Print a result as a table", .run = run_show, .rank = 30,
	.help = "usage: guestbench show RESULT\n\nPrints a result file as a table.\n")
