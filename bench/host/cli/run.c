#include "build_config.h"
#include "guest/harness/destination.h"
#include "guest/harness/identity.h"
#include "guest/harness/measure.h"
#include "guest/harness/turn.h"
#include "guest/system/image.h"
#include "guest/system/platform.h"
#include "host/cli/command.h"
#include "host/report/table.h"
#include "lib/os/file.h"
#include "lib/os/log.h"
#include "lib/os/system.h"
#include "lib/result/console.h"
#include "lib/result/reader.h"
#include "lib/result/writer.h"

/* An ordinary sample takes well under a second, so this leaves room for a far slower host. */
#define CASE_DEADLINE_SECONDS 30U
#define EMULATION_DEADLINE_FACTOR 4U
#define RESULTS_IN_DISTRIBUTION "/root/" RESULTS_DIR_NAME

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CONSOLE,
};

struct options {
	struct request request;
	const char *label;
	const char *out;
	int format;
	uint64_t cpus;
	uint64_t memory_bytes;
	uint64_t deadline_seconds;
	bool smoke;
	/* No argument at all, as from a bare `wsl -d guestbench`. */
	bool bare;
};

/* A bare WSL launch takes no arguments, but WSLENV can pass it a variable. */
static void use_options_from_environment(struct arguments *arguments)
{
	static struct string_list words;
	const char *text = getenv("GUESTBENCH_OPTIONS");

	list_split(&words, text ? text : "", " ");
	if (words.count)
		arguments->next = words.items;
}

static void read_options(struct arguments *arguments, struct options *options)
{
	options->bare = !*arguments->next;
	if (options->bare)
		use_options_from_environment(arguments);
	while (arguments_remain(arguments)) {
		if (take_flag(arguments, "--smoke"))
			options->smoke = true;
		else if (!take_request_option(arguments, &options->request) &&
			 !take_value(arguments, "--label", &options->label) &&
			 !take_value(arguments, "--out", &options->out) &&
			 !take_choice(arguments, "--format", "text|json|console",
				      &options->format) &&
			 !take_number(arguments, "--expect-cpus", 1, 1U << 16, &options->cpus) &&
			 !take_number(arguments, "--expect-memory", 1, 1ULL << 50,
				      &options->memory_bytes) &&
			 !take_number(arguments, "--case-deadline", 1, 86400,
				      &options->deadline_seconds))
			reject_argument(arguments);
	}
	if (options->out && !*options->out)
		usage_error(arguments, "--out needs a directory");
}

/* The image wants the resources of config/wslconfig; a container cannot see its own memory limit.
 */
static void fill_in_defaults(struct options *options)
{
	if (image_is_current_root() && !options->cpus)
		options->cpus = CONFIG_CPUS;
	if (identity_owns_machine() && !options->memory_bytes)
		options->memory_bytes = CONFIG_MEMORY_BYTES;
	if (!options->deadline_seconds)
		options->deadline_seconds =
			CASE_DEADLINE_SECONDS *
			(platform_is_emulated() ? EMULATION_DEADLINE_FACTOR : 1);
}

/* `path` is NULL if no directory would take the result: then it is printed, so that it is not lost.
 */
static void print_result(const struct result *result, const char *path, enum format format)
{
	AUTO_FREE char *text = result_to_text(result);

	if (format != FORMAT_JSON)
		report_result(result, stdout);
	if (format == FORMAT_CONSOLE) {
		AUTO_FREE char *frame = console_frame(text);

		fputs(frame, stdout);
	} else if (format == FORMAT_JSON || !path) {
		fputs(text, stdout);
	}
	fflush(stdout);
	for (size_t i = 0; format == FORMAT_JSON && i < result->warnings.count; i++)
		log_warning("%s", result->warnings.items[i].text);
	if (!path)
		return;

	AUTO_FREE char *shown = platform_is_wsl(platform_detect()) && image_is_current_root()
					? path_for_windows_user(path)
					: xstrdup(path);

	if (format == FORMAT_TEXT)
		printf("\nResult: %s\n", shown);
	if (format == FORMAT_JSON || fflush(stdout) != 0 || ferror(stdout))
		log_note("Result: %s", shown);
}

/* A second bare launch wanted the same run as the first, so it gets that one's outcome. */
static bool replay_last_run(const struct options *options, int *status)
{
	AUTO_FREE char *path = options->bare ? turn_last_result(status) : NULL;
	struct result *result = path ? result_load(path, NULL) : NULL;
	bool replayed = result && !result->partial;

	if (replayed)
		print_result(result, path, (enum format)options->format);
	result_free(result);
	return replayed;
}

static struct destination find_windows_side(void)
{
	AUTO_MOUNTS mounts = mounts_read();
	AUTO_FREE char *launch_dir = os_absolute_path(".");

	return destination_choose(&mounts, launch_dir, dir_is_writable);
}

static int measure_and_save(const struct options *options, struct measurement *measurement,
			    const char *out, bool out_is_second_best)
{
	struct result *result = measurement->result;
	struct store store;
	struct error error;
	bool elsewhere;

	if (!measurement_prepare(measurement, &error)) {
		log_error("%s", error.message);
		measurement_end(measurement);
		return EXIT_BAD_INPUT;
	}
	for (size_t i = 0; i < result->warnings.count && options->format != FORMAT_JSON; i++)
		log_warning("%s", result->warnings.items[i].text);
	store_open(&store, out, measurement->options.deadline_seconds);
	measurement_run(measurement, &store);
	measurement_end(measurement);

	AUTO_FREE char *path = store_finish(&store, result, &elsewhere);
	bool failed =
		elsewhere || out_is_second_best || result_count_metrics(result, METRIC_FAILED);
	int status = result->partial ? EXIT_SIGNAL_BASE + os_interruption()
		     : failed	     ? EXIT_FAILED
				     : EXIT_DONE;

	if (path)
		turn_record(path, status);
	print_result(result, path, (enum format)options->format);
	return status;
}

static int run_suite(const struct options *options)
{
	bool under_wsl = platform_is_wsl(platform_detect());
	struct destination windows = under_wsl ? find_windows_side() : (struct destination){0};
	struct measurement measurement = {
		.options = {&options->request, options->smoke, (double)options->deadline_seconds},
		.result = identity_start_result(options->label, options->request.profile),
		.dirs = dirs_list(&options->request, windows.measured,
				  under_wsl ? "no Windows drive has a writable Users\\Public"
					    : NULL),
	};
	const char *out = options->out ? options->out : RESULTS_DIR_NAME;
	bool wants_windows = !options->out && under_wsl && image_is_current_root();

	identity_check_resources(measurement.result, options->cpus, options->memory_bytes);
	if (wants_windows)
		out = windows.results ? windows.results : RESULTS_IN_DISTRIBUTION;
	if (wants_windows && !windows.results) {
		AUTO_FREE char *shown = path_for_windows_user(out);

		result_warn(measurement.result,
			    "no Windows drive is mounted and writable, so the result stays in the "
			    "distribution. "
			    "Open %s in Explorer to get it. WSL's own start-up messages may say "
			    "why the mount failed",
			    shown);
	}

	int status =
		measure_and_save(options, &measurement, out, wants_windows && !windows.results);

	result_free(measurement.result);
	free(windows.results);
	free(windows.measured);
	return status;
}

static int run(struct arguments *arguments)
{
	struct options options = {0};
	int status;

	read_options(arguments, &options);
	fill_in_defaults(&options);
	os_catch_interruptions();

	bool waited = image_is_current_root() && turn_take();

	if (os_interruption()) {
		status = EXIT_SIGNAL_BASE + os_interruption();
	} else if (!waited || !replay_last_run(&options, &status)) {
		turn_begin_run();
		status = run_suite(&options);
	}
	request_free(&options.request);
	return status;
}

COMMAND(.name = "run", .summary = "Run the suite here, and write a result file", .rank = 10,
	.run = run,
	.help = "usage: guestbench run [OPTION]...\n\n"
		"Runs the suite on this kernel, prints the table, and writes the result "
		"file.\n\n" REQUEST_HELP
		"  --label NAME          names the result; the default is the kernel's release\n"
		"  --out DIR             where the file goes; the default is guestbench-results\n"
		"  --format text|json|console  json prints the result itself; console adds it to "
		"the table\n"
		"                        in lines that `guestbench collect` reads back from a log\n"
		"  --case-deadline SECONDS  gives up on a sample after this long (30; 10 times "
		"more if heavy)\n"
		"  --expect-cpus N       warns unless the run has this many CPUs\n"
		"  --expect-memory BYTES  warns unless the machine has about this much memory\n"
		"  --smoke               calls each case once, to see that it works; measures "
		"nothing\n\n"
		"With no option at all, it takes its options from the variable "
		"GUESTBENCH_OPTIONS.\n")
