#include <stdio.h>

#include "guest/harness/registry.h"
#include "guest/workload/workload.h"
#include "host/cli/command.h"
#include "lib/os/log.h"

static char *listed_name(const struct bench_case *bench_case)
{
	return xformat("%s%s", bench_case->name, case_runs_in_dirs(bench_case) ? "/dir=LABEL" : "");
}

static json_t *describe_cases(const struct registry *registry)
{
	json_t *cases = json_array();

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
	return cases;
}

static const char *field(const json_t *entry, const char *key)
{
	return json_string_value(json_object_get(entry, key));
}

static void print_text(const json_t *entries)
{
	const json_t *entry;
	size_t index;

	json_array_foreach(entries, index, entry) {
		const json_t *heavy = json_object_get(entry, "heavy");

		printf("%s (%s%s)\n    %s\n", field(entry, "name"), field(entry, "unit"),
		       json_is_true(heavy) ? ", full profile only" : "", field(entry, "summary"));
		if (field(entry, "peer"))
			printf("    matches: %s\n", field(entry, "peer"));
	}
}

static void print_json(const json_t *entries)
{
	json_dumpf(entries, stdout, JSON_INDENT(1));
	putchar('\n');
}

static int list(struct arguments *arguments)
{
	struct request request = {0};
	struct error error;
	const char *path;
	int as_json = 0;

	while (arguments_remain(arguments)) {
		if (take_value(arguments, "--workload", &path))
			list_add(&request.workload_files, path);
		else if (!take_choice(arguments, "--format", "text|json", &as_json))
			reject_argument(arguments);
	}

	struct workloads *workloads = workloads_load(&request, &error);

	request_free(&request);
	if (!workloads) {
		log_error("%s", error.message);
		return EXIT_BAD_INPUT;
	}

	json_auto_t *entries = describe_cases(registry_get());
	json_auto_t *workload_entries = workloads_describe(workloads);

	workloads_free(workloads);
	json_array_extend(entries, workload_entries);
	(as_json ? print_json : print_text)(entries);
	return EXIT_DONE;
}

COMMAND(.name = "list", .summary = "Say what each case measures", .rank = 20, .run = list,
	.help = "usage: guestbench list [--workload FILE]... [--format text|json]\n\n"
		"Lists the cases: what each measures, and which other suite's test it matches.\n"
		"The metrics of the image's workloads follow them.\n\n"
		"  --workload FILE       also check this file, and list its metrics; repeatable\n"
		"  --format text|json    json gives an array with one object a case\n")
