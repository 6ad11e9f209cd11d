#include "lib/request/definition.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/result/result.h"

#define FILE_BYTE_LIMIT (64U << 10)
#define WORKLOAD_LIMIT 64U
#define NAME_BYTE_LIMIT 40U
#define VARIABLE_LIMIT 256U
#define SAMPLE_LIMIT 1000U
#define CPU_LIMIT 1024U
#define DEADLINE_LIMIT_SECONDS 86400U
#define DEFAULT_SAMPLES 5U
#define DEFAULT_DEADLINE_SECONDS 600U

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* The steps come first, so that a step is also a key. */
enum key {
	KEY_NAME = STEP_COUNT,
	KEY_SAMPLES,
	KEY_DEADLINE,
	KEY_CPUS,
	KEY_COUNT,
};

static const char *const key_names[KEY_COUNT] = {"setup", "prepare", "command",	 "check",
						 "name",  "samples", "deadline", "cpus"};

const struct quantity_info workload_quantities[QUANTITY_COUNT] = {
	[QUANTITY_WALL] = {"wall", "s", "From the command's start to its end"},
	[QUANTITY_USER] = {"user", "s", "CPU time of all its processes in user mode"},
	[QUANTITY_SYSTEM] = {"system", "s", "CPU time of all its processes in the kernel"},
	[QUANTITY_WAIT] = {"wait", "s", "Wall time less CPU time over the CPUs used"},
	[QUANTITY_PEAK_MEMORY] = {"peak-memory", "MiB",
				  "The largest sum of its processes' resident sets"},
	[QUANTITY_FAULTS] = {"faults", "count", "Minor and major page faults"},
	[QUANTITY_CONTEXT_SWITCHES] = {"context-switches", "count",
				       "Voluntary and forced context switches"},
};

struct reading {
	char *rest;
	char *line; /* NULL after the last */
	unsigned line_number;
	struct definition *definition;
	bool in_environment;
	bool seen[KEY_COUNT];
};

const char *step_name(enum step step)
{
	return key_names[step];
}

static bool consists_of(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

static bool take_name(struct definition *definition, const char *value, struct error *error)
{
	if (!consists_of(value, WORD_CHARACTERS "-.+") || strlen(value) > NAME_BYTE_LIMIT)
		return error_set(error, "a name is 1 to %u of A-Z, a-z, 0-9, _, -, . and +",
				 NAME_BYTE_LIMIT);
	definition->name = xstrdup(value);
	return true;
}

static bool to_count(const char *text, unsigned limit, unsigned *count)
{
	uint64_t number;

	if (!text_to_u64(text, &number) || number < 1 || number > limit)
		return false;
	*count = (unsigned)number;
	return true;
}

static bool take_value(struct definition *definition, unsigned key, const char *value,
		       struct error *error)
{
	double *seconds = &definition->deadline_seconds;

	switch (key) {
	case KEY_NAME:
		return take_name(definition, value, error);
	case KEY_SAMPLES:
		return to_count(value, SAMPLE_LIMIT, &definition->samples) ||
		       error_set(error, "samples is a whole number from 1 to %u, not '%.40s'",
				 SAMPLE_LIMIT, value);
	case KEY_DEADLINE:
		return (text_to_double(value, seconds) && *seconds > 0 &&
			*seconds <= DEADLINE_LIMIT_SECONDS) ||
		       error_set(error, "deadline is in seconds, above 0 and up to %u, not '%.40s'",
				 DEADLINE_LIMIT_SECONDS, value);
	case KEY_CPUS:
		definition->cpus = ALL_CPUS;
		return text_equal_nocase(value, "all") ||
		       to_count(value, CPU_LIMIT, &definition->cpus) ||
		       error_set(error, "cpus is all, or a whole number from 1 to %u, not '%.40s'",
				 CPU_LIMIT, value);
	default:
		definition->scripts[key] = *value ? xstrdup(value) : NULL;
		return *value || key != STEP_COMMAND || error_set(error, "the command is empty");
	}
}

/* In a value that is not for the shell, comments and quotes can mean nothing else. */
static char *without_comments_and_quotes(char *value)
{
	for (char *comment = value; (comment = strpbrk(comment, "#;"));)
		memset(comment, ' ', strcspn(comment, "\n"));
	value = text_trim(value);

	size_t length = strlen(value);

	if (length < 2 || !strchr("\"'", value[0]) || value[length - 1] != value[0])
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

static bool take_setting(struct reading *reading, const char *name, char *text, struct error *error)
{
	unsigned key = 0;

	while (key < KEY_COUNT && !text_equal_nocase(name, key_names[key]))
		key++;
	if (key == KEY_COUNT)
		return error_set(error,
				 "unknown key '%.40s'; the keys are name, setup, prepare, command, "
				 "check, samples, deadline and cpus; variables go in [environment]",
				 name);
	if (reading->seen[key])
		return error_set(error, "%s is given twice; a file holds one workload",
				 key_names[key]);

	const char *value = key < STEP_COUNT ? text : without_comments_and_quotes(text);

	if (key >= STEP_COUNT && strchr(value, '\n'))
		return error_set(error, "%s takes one line, but an indented line follows it",
				 key_names[key]);
	reading->seen[key] = true;
	return take_value(reading->definition, key, value, error);
}

static bool take_variable(struct string_list *environment, const char *name, const char *value,
			  struct error *error)
{
	AUTO_FREE char *prefix = xformat("%s=", name);

	if (!consists_of(name, WORD_CHARACTERS) || strspn(name, "0123456789"))
		return error_set(error, "'%.40s' cannot be a variable's name", name);
	/* Else a step written after [environment] would be left out in silence. */
	for (unsigned key = 0; key < KEY_COUNT; key++)
		if (text_equal(name, key_names[key]))
			return error_set(error, "%s belongs in [workload], not in [environment]",
					 name);
	for (size_t i = 0; i < environment->count; i++)
		if (text_after(environment->items[i], prefix))
			return error_set(error, "the variable %.40s is given twice", name);
	if (environment->count == VARIABLE_LIMIT)
		return error_set(error, "the limit is %u variables", VARIABLE_LIMIT);
	list_addf(environment, "%s%s", prefix, value);
	return true;
}

static void advance(struct reading *reading)
{
	reading->line = text_next_line(&reading->rest);
	reading->line_number++;
}

static size_t indent_of(const char *line)
{
	return strspn(line, " \t");
}

static bool is_blank(const char *line)
{
	return !line[strspn(line, " \t\r\f\v")];
}

static bool is_comment(const char *line)
{
	return line[indent_of(line)] == '#' || line[indent_of(line)] == ';';
}

/* Takes the lines that are indented further than their key, less the first one's indent. */
static void continue_value(struct reading *reading, size_t key_indent, struct buffer *value)
{
	size_t margin = 0;
	size_t line_ends = 1;

	for (; reading->line; advance(reading)) {
		size_t indent = indent_of(reading->line);

		if (is_blank(reading->line)) {
			line_ends++;
			continue;
		}
		if (indent <= key_indent && is_comment(reading->line))
			continue;
		if (indent <= key_indent)
			return;
		if (!margin)
			margin = indent;
		for (; value->length && line_ends; line_ends--)
			buffer_add_char(value, '\n');
		for (size_t column = margin; column < indent; column++)
			buffer_add_char(value, reading->line[column]);
		buffer_add(value, text_trim(reading->line));
		line_ends = 1;
	}
}

static bool take_section(struct reading *reading, char *line, struct error *error)
{
	char *end = strchr(line, ']');

	if (!end || !(is_blank(end + 1) || is_comment(end + 1)))
		return error_set(error, "write a section's heading as [name]");
	*end = '\0';
	line = text_trim(line + 1);
	reading->in_environment = text_equal_nocase(line, "environment");
	return reading->in_environment || text_equal_nocase(line, "workload") ||
	       error_set(error, "unknown section [%.40s]; there are [workload] and [environment]",
			 line);
}

static bool take_entry(struct reading *reading, struct error *error)
{
	size_t indent = indent_of(reading->line);
	char *line = text_trim(reading->line);
	char *equals = strchr(line, '=');
	AUTO_BUFFER value = {0};

	advance(reading);
	if (line[0] == '[')
		return take_section(reading, line, error);
	if (!equals || equals == line)
		return error_set(error,
				 "expected key = value; indent a line that continues a value");
	*equals = '\0';
	buffer_add(&value, text_trim(equals + 1));
	continue_value(reading, indent, &value);
	if (reading->in_environment)
		return take_variable(&reading->definition->environment, text_trim(line), value.data,
				     error);
	return take_setting(reading, text_trim(line), value.data, error);
}

static bool take_lines(struct reading *reading, const char *path, struct error *error)
{
	struct error cause;

	/* Some editors end a line with CR alone. */
	for (char *end = reading->rest; (end = strchr(end, '\r'));)
		*end = '\n';
	for (advance(reading); reading->line;) {
		unsigned first_line = reading->line_number;

		if (is_blank(reading->line) || is_comment(reading->line))
			advance(reading);
		else if (!take_entry(reading, &cause))
			return error_set(error, "%s:%u: %s", path, first_line, cause.message);
	}
	if (!reading->definition->name || !reading->definition->scripts[STEP_COMMAND])
		return error_set(error, "%s: has no line '%s = ...'", path,
				 reading->definition->name ? "command" : "name");
	return true;
}

bool definition_parse(const char *text, const char *path, struct definition *definition,
		      struct error *error)
{
	AUTO_FREE char *copy = xstrdup(text);

	*definition = (struct definition){.samples = DEFAULT_SAMPLES,
					  .cpus = 1,
					  .deadline_seconds = DEFAULT_DEADLINE_SECONDS};
	if (take_lines(&(struct reading){.rest = copy, .definition = definition}, path, error))
		return true;
	definition_free(definition);
	return false;
}

/* Stored results carry this hash, so what goes into it must never change. */
struct hash definition_hash(const struct definition *definition)
{
	AUTO_BUFFER fields = {0};

	for (enum step step = STEP_SETUP; step < STEP_COUNT; step++) {
		buffer_add(&fields, definition->scripts[step] ? definition->scripts[step] : "");
		buffer_append(&fields, "", 1);
	}
	buffer_printf(&fields, "%u", definition->cpus);
	for (size_t i = 0; i < definition->environment.count; i++) {
		buffer_append(&fields, "", 1);
		buffer_add(&fields, definition->environment.items[i]);
	}
	return hash_bytes(fields.data, fields.length);
}

char *definition_metric_name(const struct definition *definition, enum quantity quantity,
			     const char *dir_label)
{
	return xformat("work/%s/%s/dir=%s", definition->name, workload_quantities[quantity].name,
		       dir_label);
}

json_t *definition_params(const struct definition *definition)
{
	struct hash hash = definition_hash(definition);

	return json_pack("{ss ss*}", "definition", hash.hex, "pack", definition->pack_hash);
}

void definition_describe(const struct definition *definition, json_t *metrics)
{
	for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
		AUTO_FREE char *name = definition_metric_name(definition, quantity, "LABEL");

		json_array_append_new(
			metrics, json_pack("{ss ss ss ss sn so sb}", "name", name, "unit",
					   workload_quantities[quantity].unit, "better",
					   better_name(BETTER_LOWER), "summary",
					   workload_quantities[quantity].summary, "peer", "params",
					   definition_params(definition), "heavy", false));
	}
}

void definition_free(struct definition *definition)
{
	free(definition->pack_hash);
	free(definition->name);
	for (enum step step = STEP_SETUP; step < STEP_COUNT; step++)
		free(definition->scripts[step]);
	list_free(&definition->environment);
	*definition = (struct definition){0};
}

static bool add_file(struct definitions *set, const char *path, struct error *error)
{
	AUTO_FREE char *text = os_read_text(path, FILE_BYTE_LIMIT, error);
	struct definition definition;

	if (set->count == WORKLOAD_LIMIT)
		return error_set(error, "%s: the limit is %u workloads", path, WORKLOAD_LIMIT);
	if (!text || !definition_parse(text, path, &definition, error))
		return false;
	for (size_t i = 0; i < set->count; i++) {
		if (text_equal(set->items[i].name, definition.name)) {
			definition_free(&definition);
			return error_set(error, "%s: the name %s is taken by %s", path,
					 set->items[i].name, set->paths.items[i]);
		}
	}
	set->items = xreallocarray(set->items, set->count + 1, sizeof(definition));
	set->items[set->count++] = definition;
	list_add(&set->paths, path);
	return true;
}

bool definitions_read(struct definitions *set, const struct string_list *paths, struct error *error)
{
	for (size_t i = 0; i < paths->count; i++)
		if (!add_file(set, paths->items[i], error))
			return false;
	return true;
}

void definitions_free(struct definitions *set)
{
	for (size_t i = 0; i < set->count; i++)
		definition_free(&set->items[i]);
	free(set->items);
	list_free(&set->paths);
	*set = (struct definitions){0};
}

bool definitions_check(const struct string_list *paths, struct error *error)
{
	struct definitions set = {0};
	bool valid = definitions_read(&set, paths, error);

	definitions_free(&set);
	return valid;
}
