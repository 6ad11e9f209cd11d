#include <string.h>

#include "host/cli/command.h"
#include "host/wslconfig/config.h"
#include "host/wslconfig/keys.h"
#include "lib/base/text.h"
#include "lib/base/unicode.h"
#include "lib/os/file.h"
#include "lib/os/log.h"
#include "lib/os/profile.h"
#include "lib/result/result.h"

/* A file that is no .wslconfig at all has a problem on every line. */
#define PROBLEMS_SHOWN 50U
#define QUOTED_BYTE_LIMIT 1000

static void print_quoted(const char *heading, const char *text)
{
	AUTO_FREE char *copy = xformat("%.*s", QUOTED_BYTE_LIMIT, text);
	char *cursor = copy;

	for (const char *line; (line = text_next_line(&cursor)); heading = "") {
		AUTO_FREE char *printable = utf8_printable(line);

		printf("    %-7s%s\n", heading, printable);
	}
}

static void print_problem(const char *path, const struct wslconfig_problem *problem)
{
	printf("%s:%u: %s%s\n", path, problem->line, problem->is_warning ? "warning: " : "",
	       problem->message);
	if (*problem->text)
		print_quoted("found:", problem->text);
	if (problem->fix)
		print_quoted("write:", problem->fix);
	putchar('\n');
}

/* Control characters are shown, since one in a path is the very fault. */
static char *setting_as_text(const json_t *value)
{
	AUTO_BUFFER text = {0};

	if (!json_is_string(value))
		return json_dumps(value, JSON_ENCODE_ANY);
	for (const char *at = json_string_value(value); *at; at++) {
		if ((unsigned char)*at < ' ')
			buffer_printf(&text, "<%02X>", (unsigned)*at);
		else
			buffer_add_char(&text, *at);
	}
	return utf8_printable(buffer_text(&text));
}

static void print_setting(const char *key, const json_t *value)
{
	const struct config_key *known = config_key_named(strchr(key, '.') + 1);
	AUTO_FREE char *text = setting_as_text(value);

	printf("    %s = %s", key, text);
	if (known && known->type == CONFIG_SIZE)
		printf(" bytes (%.4g GB)", json_number_value(value) / (1 << 30));
	putchar('\n');
}

static unsigned count_errors(const struct wslconfig *config)
{
	unsigned count = 0;

	for (size_t i = 0; i < config->problem_count; i++)
		count += !config->problems[i].is_warning;
	return count;
}

static void print_text(const char *path, const struct wslconfig *config)
{
	AUTO_FREE char *shown = utf8_printable(path);
	unsigned count = count_errors(config);
	unsigned warnings = (unsigned)config->problem_count - count;
	const char *key;
	json_t *value;

	for (unsigned i = 0; i < count + warnings && i < PROBLEMS_SHOWN; i++)
		print_problem(shown, &config->problems[i]);
	puts(json_object_size(config->settings) ? "WSL reads these settings:"
						: "WSL takes no setting, and uses its defaults.");
	json_object_foreach(config->settings, key, value)
		print_setting(key, value);
	if (count)
		printf("\n%u problem%s in %s", count, count == 1 ? "" : "s", shown);
	else
		printf("\nNo problem in %s", shown);
	if (warnings)
		printf(" (%u warning%s)", warnings, warnings == 1 ? "" : "s");
	puts(count + warnings > PROBLEMS_SHOWN ? "; --format json lists them all" : "");
}

static void print_json(const struct wslconfig *config)
{
	json_t *problems = json_array();
	json_t *warnings = json_array();

	for (size_t i = 0; i < config->problem_count; i++) {
		const struct wslconfig_problem *problem = &config->problems[i];

		json_array_append_new(
			problem->is_warning ? warnings : problems,
			json_pack("{si ss so so so sb}", "line", (int)problem->line, "kind",
				  problem->kind, "message", json_text(problem->message), "text",
				  json_text(problem->text), "fix",
				  problem->fix ? json_text(problem->fix) : json_null(), "wsl_warns",
				  problem->wsl_warns));
	}

	json_auto_t *report = json_pack("{sO so so}", "settings", config->settings, "problems",
					problems, "warnings", warnings);
	AUTO_FREE char *text = json_dumps(report, JSON_INDENT(1));

	puts(text);
}

/* Having no file is no fault: WSL then uses its defaults. */
static void note_absence(const char *path)
{
	AUTO_FREE char *misnamed = xformat("%s.txt", path);

	log_note("There is no %s", path);
	if (os_path_kind(misnamed) == PATH_FILE)
		log_warning("WSL does not read %s; take .txt off its name", misnamed);
}

static int check_file(const char *path, bool may_be_absent, bool json)
{
	AUTO_BUFFER bytes = {0};
	AUTO_WSLCONFIG config = {0};
	struct error error;

	if (may_be_absent && os_path_kind(path) == PATH_MISSING) {
		note_absence(path);
	} else if (!os_read_file(path, WSLCONFIG_BYTE_LIMIT, &bytes, &error)) {
		log_error("%s", error.message);
		return EXIT_BAD_INPUT;
	}
	if (text_equal_nocase(path_name(path), "wsl.conf")) {
		wsl_conf_parse(bytes.data, bytes.length, &config);
	} else {
		wslconfig_parse(bytes.data, bytes.length, &config);
		wslconfig_advise(&config);
	}
	if (json)
		print_json(&config);
	else
		print_text(path, &config);
	return count_errors(&config) ? EXIT_FAILED : EXIT_DONE;
}

struct options {
	int json;
};

static const struct option rows[] = {
	{"--format", "text|json", "json is for programs", INTO(struct options, json)},
	{0},
};
static const struct option_group check_options = {.rows = rows};

static int check(struct arguments *arguments)
{
	struct options options = {0};

	arguments_read(arguments, (void *[]){&options});
	if (arguments->operands.count)
		return check_file(arguments->operands.items[0], false, options.json);

	AUTO_FREE char *profile = os_profile_dir();

	if (!profile)
		usage_error(arguments,
			    "no Windows profile directory was found, so name the file, as "
			    "in\n  guestbench check /mnt/c/Users/NAME/.wslconfig");

	AUTO_FREE char *own = path_join(profile, ".wslconfig");

	return check_file(own, true, options.json);
}

COMMAND(.name = "check", .summary = "Say what WSL would drop or override in a .wslconfig",
	.rank = 50, .run = check, .usage = "[WSLCONFIG] [OPTION]...", .most_operands = 1,
	.groups = {&check_options},
	.about =
		"Reads the file as WSL does. Prints each line that WSL would drop or misread, with "
		"a corrected line, and then the settings that WSL takes. Changes nothing.\n"
		"Without WSLCONFIG it reads your own, on Windows and under WSL. "
		"A file named wsl.conf is read as a distribution's /etc/wsl.conf. "
		"The status is 1 if there is a problem; a warning leaves it 0.",
	.examples = "check\ncheck /mnt/c/Users/me/.wslconfig --format json")
