#include "host/cli/command.h"
#include "host/cli/compare.h"
#include "host/compare/sources.h"
#include "host/plan/inputs.h"
#include "host/plan/plan.h"
#include "host/report/table.h"
#include "lib/base/privacy.h"
#include "lib/base/text.h"
#include "lib/base/unicode.h"
#include "lib/os/log.h"
#include "lib/os/system.h"
#include "lib/result/writer.h"

#define BOOTS_OF_A_VARIANT 5U
#define BOOT_LIMIT 1000U
#define DEADLINE_LIMIT_SECONDS (7U * 24 * 3600)

static const char help[] =
	"usage: guestbench boot [OPTION]... [--variant NAME [OPTION]...]...\n\n"
	"Boots the image, runs the suite in it, and stores each result in OUT/NAME/. Variants\n"
	"take turns, and are compared at the end. After an interruption, the same command "
	"resumes.\n\n"
	"For the whole plan:\n"
	"  --on sandbox|qemu|container|wsl\n"
	"                        default: wsl on Windows, sandbox elsewhere\n"
	"  --image FILE          default: guestbench.tar.gz beside the program, or the installed "
	"one\n"
	"  --boots N             of each variant; default: 5 with --variant, else one more\n"
	"  --out DIR             default: guestbench-results\n"
	"  --format text|json    of the comparison, or of the one result\n"
	"  --deadline SECONDS    stop a boot that takes longer\n"
	"  --accel auto|kvm|tcg  qemu: auto falls back to emulation\n"
	"  --engine podman|docker\n"
	"                        container: or the path of either; default: the first that "
	"answers\n"
	"  --dry-run             print the steps and change nothing\n"
	"  --yes                 wsl: stop other distributions without asking\n\n"
	"For one variant, or for all if before the first --variant:\n"
	"  --kernel FILE         qemu, wsl: the kernel to boot\n"
	"  --modules PATH        qemu, wsl: its modules\n"
	"  --cmdline TEXT        qemu, wsl: boot arguments, added to the earlier ones\n"
	"  --set SECTION.KEY=VALUE\n"
	"                        a .wslconfig setting, such as wsl2.processors=4; repeatable\n"
	"  --wsl-version 1|2     wsl: default 2\n"
	"  --label NAME          the results' label; default: the variant's name\n" REQUEST_HELP;

struct options {
	struct plan plan;
	const char *backend;
	bool json;
	/* The options before the first --variant. */
	struct variant common;
	/* Those given of the options that only some back ends take. */
	struct string_list particular;
};

static bool note_particular(struct options *options, const char *option)
{
	list_add(&options->particular, option);
	return true;
}

static bool take_plan_option(struct arguments *arguments, struct options *options)
{
	struct plan *plan = &options->plan;
	uint64_t number;
	int choice;

	if (take_number(arguments, "--boots", 1, BOOT_LIMIT, &number)) {
		plan->boots = (unsigned)number;
	} else if (take_number(arguments, "--deadline", 1, DEADLINE_LIMIT_SECONDS, &number)) {
		plan->deadline_seconds = (double)number;
	} else if (take_choice(arguments, "--format", "text|json", &choice)) {
		options->json = choice == 1;
	} else if (take_choice(arguments, "--accel", "auto|kvm|tcg", &choice)) {
		plan->accelerator = (enum accelerator)choice;
		note_particular(options, "--accel");
	} else if (take_value(arguments, "--engine", &plan->engine)) {
		note_particular(options, "--engine");
	} else if (take_flag(arguments, "--dry-run")) {
		plan->dry_run = true;
	} else if (take_flag(arguments, "--yes")) {
		plan->yes = true;
	} else {
		return take_value(arguments, "--on", &options->backend) ||
		       take_value(arguments, "--image", &plan->image) ||
		       take_value(arguments, "--out", &plan->out);
	}
	return true;
}

static void add_boot_arguments(struct variant *variant, const char *text)
{
	AUTO_FREE char *earlier = variant->cmdline;

	variant->cmdline = xformat("%s%s%s", earlier, *earlier && *text ? " " : "", text);
}

static bool take_variant_option(struct arguments *arguments, struct options *options,
				struct variant *variant)
{
	const char *text;
	int choice;

	if (take_value(arguments, "--kernel", &variant->kernel))
		return note_particular(options, "--kernel");
	if (take_value(arguments, "--modules", &variant->modules))
		return note_particular(options, "--modules");
	if (take_value(arguments, "--cmdline", &text)) {
		add_boot_arguments(variant, text);
		return note_particular(options, "--cmdline");
	}
	if (take_value(arguments, "--set", &text)) {
		list_add(&variant->settings, text);
		return note_particular(options, "--set");
	}
	if (take_choice(arguments, "--wsl-version", "1|2", &choice)) {
		variant->wsl_version = (unsigned)choice + 1;
		return note_particular(options, "--wsl-version");
	}
	return take_value(arguments, "--label", &variant->label) ||
	       take_request_option(arguments, &variant->request);
}

static struct variant *add_variant(struct options *options, const char *name)
{
	const struct variant *common = &options->common;
	struct variant *variant = &options->plan.variants[options->plan.variant_count++];

	*variant = (struct variant){
		.name = name,
		.label = common->label,
		.kernel = common->kernel,
		.modules = common->modules,
		.cmdline = xstrdup(common->cmdline),
		.wsl_version = common->wsl_version,
		.request = {.profile = common->request.profile, .trace = common->request.trace}};
	list_extend(&variant->settings, &common->settings);
	list_extend(&variant->request.filters, &common->request.filters);
	list_extend(&variant->request.workload_files, &common->request.workload_files);
	return variant;
}

/* Last, so that a variant's own directory takes the place of a common one with its label. */
static void add_common_dirs(const struct arguments *arguments, const struct request *common,
			    struct request *request)
{
	for (size_t i = 0; i < common->dir_labels.count; i++) {
		const char *label = common->dir_labels.items[i];
		AUTO_FREE char *text = xformat("%s=%s", label, common->dir_paths.items[i]);
		struct error error;

		if (!request_dir(request, label) && !request_add_dir(request, text, &error))
			usage_error(arguments, "%s", error.message);
	}
}

static void fill_in_defaults(const struct arguments *arguments, struct options *options)
{
	struct plan *plan = &options->plan;
	const char *label = options->common.label;

	plan->unnamed = !plan->variant_count;
	plan->adds_boots = plan->unnamed && !plan->boots;
	if (plan->unnamed)
		add_variant(options, label && inputs_check_name(label, NULL) ? label : "default");
	if (!plan->boots)
		plan->boots = plan->unnamed ? 1 : BOOTS_OF_A_VARIANT;
	for (size_t i = 0; i < plan->variant_count; i++)
		add_common_dirs(arguments, &options->common.request, &plan->variants[i].request);
}

static void read_options(struct arguments *arguments, struct options *options)
{
	struct variant *current = &options->common;
	const char *name;

	while (arguments_remain(arguments)) {
		if (take_value(arguments, "--variant", &name)) {
			if (options->plan.variant_count == VARIANT_LIMIT)
				usage_error(arguments, "the limit is %u variants", VARIANT_LIMIT);
			current = add_variant(options, name);
		} else if (!take_plan_option(arguments, options) &&
			   !take_variant_option(arguments, options, current)) {
			reject_argument(arguments);
		}
	}
	fill_in_defaults(arguments, options);
}

static const struct backend *choose_backend(const struct arguments *arguments,
					    const struct options *options)
{
	const char *usual = backend_find("wsl", NULL) ? "wsl" : "sandbox";
	struct error error;
	const struct backend *backend =
		backend_find(options->backend ? options->backend : usual, &error);

	if (!backend)
		usage_error(arguments, "%s", error.message);
	for (size_t i = 0; i < options->particular.count; i++)
		if (!backend_takes(backend, options->particular.items[i]))
			usage_error(arguments, "%s does not apply with --on %s",
				    options->particular.items[i], backend->name);
	return backend;
}

static char *command_as_typed(const struct arguments *arguments)
{
	struct buffer command = {0};

	buffer_add(&command, "guestbench");
	for (char **word = arguments->all + 1; *word; word++) {
		AUTO_FREE char *anonymous = without_user_names(*word);
		AUTO_FREE char *quoted = text_shell_quote(anonymous);

		buffer_printf(&command, " %s", quoted);
	}
	return buffer_take(&command);
}

static bool print_boots(const char *dir)
{
	AUTO_FREE char *printable = utf8_printable(dir);
	AUTO_SOURCES sources = {0};
	AUTO_LIST paths = {0};
	struct error error;

	list_add(&paths, dir);
	if (!sources_load(&sources, &paths, &error)) {
		log_error("%s", error.message);
		return false;
	}
	report_variant(sources.items, stdout);
	printf("\nResults: %s\n", printable);
	return true;
}

static void print_newest(struct tally tally, bool json)
{
	AUTO_FREE char *text = result_to_text(tally.newest);
	AUTO_FREE char *path = utf8_printable(tally.newest_path);

	if (json) {
		fputs(text, stdout);
		log_note("Result: %s", path);
	} else {
		report_result(tally.newest, stdout);
		printf("\nResult: %s\n", path);
	}
}

static bool is_comparable(const char *out, const struct variant_dir *dir, const struct result *like)
{
	const char *kept = stamp_of(dir->newest).image;
	bool same_suite = text_equal(dir->newest->image_id, like->image_id);

	if (same_suite && text_equal(dir->newest->profile, like->profile))
		return true;
	log_warning("%s was measured with another %s, so it is not compared", dir->path,
		    same_suite ? "profile" : "suite");
	if (kept && !same_suite) {
		AUTO_FREE char *copy = path_join(out, kept);

		log_note("To measure a new variant with that suite, add --image %s", copy);
	}
	return false;
}

/* One named variant is compared with those that earlier commands booted into --out. */
static void list_earlier_variants(const char *out, const struct result *like,
				  struct string_list *dirs)
{
	AUTO_LIST names = {0};
	struct error error;

	store_read_variants(out, &names);
	for (size_t i = 0; i < names.count; i++) {
		struct variant_dir dir;

		if (variant_dir_read(&dir, out, names.items[i], NULL, 1, &error) && dir.newest &&
		    is_comparable(out, &dir, like))
			list_add(dirs, dir.path);
		variant_dir_free(&dir);
	}
}

/* Returns an exit status. */
static int print_outcome(const struct options *options, const struct runner *runner,
			 enum plan_end end)
{
	const struct plan *plan = &options->plan;
	struct tally first = runner_tally(runner, 0);
	bool awaits_another = plan->variant_count == 1 && !plan->unnamed;
	AUTO_LIST dirs = {0};

	for (size_t i = 0; plan->variant_count > 1 && i < plan->variant_count; i++)
		list_add(&dirs, runner_tally(runner, i).dir);
	if (awaits_another && first.newest)
		list_earlier_variants(plan->out, first.newest, &dirs);
	if (dirs.count > 1)
		return compare_and_print(&dirs, options->json);
	/* An earlier command's result must not pass for that of a boot that failed. */
	if (!first.newest || (plan->unnamed && end != PLAN_DONE && !first.added))
		return EXIT_DONE;
	if (options->json || first.results == 1)
		print_newest(first, options->json);
	else if (!print_boots(first.dir))
		return EXIT_FAILED;
	fflush(stdout);
	if (awaits_another)
		log_note("To compare, boot a variant of another name into the same --out.");
	return EXIT_DONE;
}

static int carry_out(struct options *options, const struct backend *backend)
{
	struct runner *runner = runner_new(&options->plan, backend);

	os_catch_interruptions();

	enum plan_end end = runner_run(runner, NULL);

	if (end <= PLAN_FLAWED && !options->plan.dry_run && print_outcome(options, runner, end))
		end = PLAN_FLAWED;
	runner_free(runner);
	if (os_interruption())
		return EXIT_SIGNAL_BASE + os_interruption();
	return end == PLAN_DONE ? EXIT_DONE : end == PLAN_REFUSED ? EXIT_BAD_INPUT : EXIT_FAILED;
}

static void variant_free(struct variant *variant)
{
	free(variant->cmdline);
	list_free(&variant->settings);
	request_free(&variant->request);
}

static void options_free(struct options *options)
{
	for (size_t i = 0; i < options->plan.variant_count; i++)
		variant_free(&options->plan.variants[i]);
	variant_free(&options->common);
	free(options->plan.variants);
	list_free(&options->particular);
}

static int boot_command(struct arguments *arguments)
{
	AUTO_FREE char *command = command_as_typed(arguments);
	struct options options = {
		.plan = {.out = "guestbench-results",
			 .command = command,
			 .variants = xcalloc(VARIANT_LIMIT, sizeof(struct variant))},
		.common = {.cmdline = xstrdup(""), .wsl_version = 2}};
	struct error error;
	int status = EXIT_BAD_INPUT;

	read_options(arguments, &options);

	const struct backend *backend = choose_backend(arguments, &options);
	AUTO_FREE char *default_image = options.plan.image ? NULL : inputs_default_image(&error);

	if (default_image)
		options.plan.image = default_image;
	if (options.plan.image)
		status = carry_out(&options, backend);
	else
		log_error("%s", error.message);
	options_free(&options);
	return status;
}

COMMAND(.name = "boot", .summary = "Boot the image, once or under several variants, and compare",
	.help = help, .run = boot_command, .rank = 5)
