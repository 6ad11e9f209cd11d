#include "lib/request/definition.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/request/ini.h"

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

struct reading {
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

static bool take_setting(struct reading *reading, const struct ini_entry *entry,
			 struct error *error)
{
	unsigned key = 0;

	while (key < KEY_COUNT && !text_equal_nocase(entry->key, key_names[key]))
		key++;
	if (key == KEY_COUNT)
		return error_set(error,
				 "unknown key '%.40s'; the keys are name, setup, prepare, command, "
				 "check, samples, deadline and cpus; variables go in [environment]",
				 entry->key);
	if (reading->seen[key])
		return error_set(error, "%s is given twice; a file holds one workload",
				 key_names[key]);

	AUTO_FREE char *copy = xstrdup(entry->value);
	const char *value = key < STEP_COUNT ? copy : without_comments_and_quotes(copy);

	if (key >= STEP_COUNT && strchr(value, '\n'))
		return error_set(error, "%s takes one line, but an indented line follows it",
				 key_names[key]);
	reading->seen[key] = true;
	return take_value(reading->definition, key, value, error);
}

static bool take_variable(struct string_list *environment, const struct ini_entry *entry,
			  struct error *error)
{
	AUTO_FREE char *prefix = xformat("%s=", entry->key);

	if (!consists_of(entry->key, WORD_CHARACTERS) || strspn(entry->key, "0123456789"))
		return error_set(error, "'%.40s' cannot be a variable's name", entry->key);
	/* Else a step written after [environment] would be left out in silence. */
	for (unsigned key = 0; key < KEY_COUNT; key++)
		if (text_equal(entry->key, key_names[key]))
			return error_set(error, "%s belongs in [workload], not in [environment]",
					 entry->key);
	for (size_t i = 0; i < environment->count; i++)
		if (text_after(environment->items[i], prefix))
			return error_set(error, "the variable %.40s is given twice", entry->key);
	if (environment->count == VARIABLE_LIMIT)
		return error_set(error, "the limit is %u variables", VARIABLE_LIMIT);
	list_addf(environment, "%s%s", prefix, entry->value);
	return true;
}

static bool take_entry(void *context, const struct ini_entry *entry, struct error *error)
{
	struct reading *reading = context;

	if (entry->section) {
		reading->in_environment = text_equal_nocase(entry->section, "environment");
		return reading->in_environment || text_equal_nocase(entry->section, "workload") ||
		       error_set(error,
				 "unknown section [%.40s]; there are [workload] and [environment]",
				 entry->section);
	}
	if (reading->in_environment)
		return take_variable(&reading->definition->environment, entry, error);
	return take_setting(reading, entry, error);
}

bool definition_parse(const char *text, const char *path, struct definition *definition,
		      struct error *error)
{
	struct reading reading = {.definition = definition};

	*definition = (struct definition){.samples = DEFAULT_SAMPLES,
					  .cpus = 1,
					  .deadline_seconds = DEFAULT_DEADLINE_SECONDS};
	if (ini_parse(text, path, take_entry, &reading, error)) {
		if (definition->name && definition->scripts[STEP_COMMAND])
			return true;
		error_format(error, "%s: has no line '%s = ...'", path,
			     definition->name ? "command" : "name");
	}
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

void definition_free(struct definition *definition)
{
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
