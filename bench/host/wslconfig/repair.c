#include "host/wslconfig/repair.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"

static char *repair_flag(const char *text)
{
	if (config_is_one_of(text, "yes|y|on|enable|enabled"))
		return xstrdup("true");
	return config_is_one_of(text, "no|n|off|disable|disabled") ? xstrdup("false") : NULL;
}

/* A number alone is read as people mean it: 4 as gigabytes, 4096 as megabytes. */
static char *repair_size(const char *text)
{
	static const char units[] = "KMGT";
	AUTO_FREE char *digits = xstrndup(text, strspn(text, "0123456789."));
	const char *suffix = text + strlen(digits) + strspn(text + strlen(digits), " \t");
	double amount;

	if (!text_to_double(digits, &amount) || amount >= 1 << 20)
		return NULL;

	const char *unit = strchr(units, *suffix	? toupper((unsigned char)*suffix)
					 : amount < 256 ? 'G'
							: 'M');

	if (!unit || (*suffix && suffix[1] && !config_is_one_of(suffix + 1, "b|ib")))
		return NULL;
	if (amount != (double)(unsigned)amount && unit > units) {
		amount *= 1024;
		unit--;
	}
	return xformat("%u%cB", (unsigned)amount, *unit);
}

/* One backslash between the parts however many were typed, and two before a server's name. */
static char *repair_path(const char *text)
{
	struct buffer path = {0};

	buffer_add(&path, text_after(text, "\\\\") ? "\\" : "");
	for (; *text; text++)
		if (*text != '\\' || text[1] != '\\')
			buffer_add_char(&path, *text);
	return buffer_take(&path);
}

static char *repair_by_type(const struct config_key *key, const char *text)
{
	switch (key->type) {
	case CONFIG_FLAG:
		return repair_flag(text);
	case CONFIG_SIZE:
		return repair_size(text);
	case CONFIG_INTEGER:
		return xstrdup(text + strspn(text, "0"));
	default:
		return NULL;
	}
}

static bool is_sound(const struct config_key *key, const char *text)
{
	json_auto_t *value = config_key_value(key, text);

	return value && !config_key_mistake(key, text, value);
}

char *config_repair_value(const struct config_key *key, const char *text)
{
	if (is_sound(key, text))
		return xstrdup(text);

	AUTO_FREE char *guess = repair_by_type(key, text);

	return guess && is_sound(key, guess) ? xstrdup(guess) : NULL;
}

/* Ends the value in place and returns the comment's words, or NULL. */
static char *cut_comment(char *value, bool is_free_text)
{
	bool quoted = false;

	for (char *at = value; *at; at++) {
		bool after_blank = at == value || isspace((unsigned char)at[-1]);
		size_t marks = text_after(at, "//") && !is_free_text ? 2 : strspn(at, "#;");

		quoted ^= *at == '"';
		if (marks && !quoted && (after_blank || !is_free_text)) {
			*at = '\0';
			return text_trim(at + marks);
		}
	}
	return NULL;
}

static char *without_quotes(char *value)
{
	size_t length = strlen(value);

	if (length && strchr("\"'", value[length - 1]) &&
	    (value[0] == value[length - 1] ||
	     strchr(value, value[length - 1]) == value + length - 1))
		value[length - 1] = '\0';
	return value + (value[0] == '"' || value[0] == '\'');
}

static char *repair_assignment(const struct config_key *key, const char *written)
{
	AUTO_FREE char *copy = xstrdup(written);
	const char *comment =
		cut_comment(copy, key->type == CONFIG_PATH || key->type == CONFIG_TEXT);
	const char *bare = without_quotes(text_trim(copy));
	AUTO_FREE char *meant = key->type == CONFIG_PATH ? repair_path(bare) : xstrdup(bare);
	AUTO_FREE char *value = config_repair_value(key, meant);

	if (!value || !*value)
		return NULL;

	AUTO_FREE char *escaped = config_escape(value);

	return xformat("%s=%s%s%s", key->name, escaped, comment ? " # " : "",
		       comment ? comment : "");
}

static const char *section_named_in(const char *text)
{
	static const char *const sections[] = {"wsl2", "experimental", "general"};

	for (size_t i = 0; i < COUNT_OF(sections); i++)
		if (text_after_nocase(text + strspn(text, "[ \t"), sections[i]))
			return sections[i];
	return NULL;
}

/* A line for another section brings its header, and the header for the lines that follow. */
static char *place_in_section(const struct config_key *key, const char *line, const char *section)
{
	const char *current = section_named_in(section);

	if (config_key_is_read_in(key, section))
		return xstrdup(line);
	if (current && text_equal_nocase(current, section))
		return xformat("[%s]\n%s\n[%s]", key->section, line, current);
	return xformat("[%s]\n%s", key->section, line);
}

/* Also takes `memory: 4GB`, `memory 4GB`, `wsl2.memory=4GB` and `swap_file=...`. */
static char *repair_setting(const char *text, const char *section)
{
	size_t length = strcspn(text, "=: \t");
	AUTO_FREE char *name = xstrndup(text, length);
	const char *dot = strrchr(name, '.');
	const struct config_key *key = config_key_near(dot ? dot + 1 : name);
	const char *rest = text + length + strspn(text + length, " \t");
	AUTO_FREE char *line =
		key ? repair_assignment(key, rest + (*rest == '=' || *rest == ':')) : NULL;

	return line ? place_in_section(key, line, section) : NULL;
}

char *config_repair_entry(const struct config_entry *entry)
{
	const char *text = buffer_text(&entry->text);

	if (strpbrk(text, "\r\n"))
		return NULL;
	if (text[0] == ';' || text_after(text, "//"))
		return xformat("#%s", text + strspn(text, ";/"));
	if (entry->syntax == SYNTAX_BAD_HEADER) {
		const char *section = section_named_in(text);
		const char *after = strchr(text, ']');

		if (after)
			after += 1 + strspn(after + 1, " \t");
		if (!section || (after && *after && !strchr("#;/", *after)))
			return NULL;
		if (after && *after)
			return xformat("[%s] #%s", section, after + strspn(after, "#;/"));
		return xformat("[%s]", section);
	}
	return repair_setting(text, buffer_text(&entry->section));
}
