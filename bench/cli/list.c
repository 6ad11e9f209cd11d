#include <stdio.h>

#include "cli/command.h"
#include "harness/registry.h"

static char *listed_name(const struct bench_case *bench_case)
{
	return xformat("%s%s", bench_case->name,
		       case_runs_in_folders(bench_case) ? "/dir=LABEL" : "");
}

static void print_text(const struct registry *registry)
{
	for (size_t i = 0; i < registry->count; i++) {
		const struct bench_case *bench_case = registry->cases[i];
		AUTO_FREE char *name = listed_name(bench_case);

		printf("%s (%s%s)\n    %s\n", name, case_unit(bench_case),
		       bench_case->heavy ? ", full profile only" : "", bench_case->summary);
		if (bench_case->peer)
			printf("    matches: %s\n", bench_case->peer);
	}
}

static void print_json(const struct registry *registry)
{
	json_auto_t *cases = json_array();

	for (size_t i = 0; i < registry->count; i++) {
		const struct bench_case *bench_case = registry->cases[i];
		AUTO_FREE char *name = listed_name(bench_case);

		json_array_append_new(
			cases, json_pack("{ss ss ss ss ss? so? sb}", "name", name, "unit",
					 case_unit(bench_case), "better",
					 better_name(case_better(bench_case)), "summary",
					 bench_case->summary, "peer", bench_case->peer, "params",
					 case_params(bench_case), "heavy", bench_case->heavy));
	}
	json_dumpf(cases, stdout, JSON_INDENT(1));
	putchar('\n');
}

static int list(struct arguments *arguments)
{
	int as_json = 0;

	while (arguments_remain(arguments))
		if (!take_choice(arguments, "--format", "text|json", &as_json))
			reject_argument(arguments);
	(as_json ? print_json : print_text)(registry_get());
	return EXIT_DONE;
}

COMMAND(.name = "list", .summary = "Say what each case measures", .rank = 20, .run = list,
	.help = "usage: guestbench list [--format text|json]\n\n"
		"Lists the cases: what each measures, and which other suite's test it matches.\n\n"
		"  --format text|json    json gives an array with one object a case\n")
