#include "host/wslconfig/doubt.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"

#define LEAST_MEMORY_BYTES (256.0 * (1 << 20))
#define LEAST_SIZE_BYTES (1.0 * (1 << 20))

const struct config_doubt config_doubt_non_ascii = {
	"non-ascii", "has characters outside ASCII, which WSL cuts to one byte each; "
		     "use a path or name in plain ASCII"};
static const struct config_doubt control_character = {
	"control-character",
	"gets a control character, since WSL reads \\t, \\b and \\n as escapes; "
	"double each backslash"};
static const struct config_doubt semicolon = {
	"semicolon", "includes the ; and all after it, since only # starts a comment"};
static const struct config_doubt tiny_size = {
	"implausible-size", "is too small to be meant; a number without a unit is bytes"};
static const struct config_doubt negative_size = {
	"implausible-size", "is negative, which WSL reads as an enormous size"};
static const struct config_doubt octal = {"octal", "starts with 0, so WSL reads it as octal"};
static const struct config_doubt not_absolute = {
	"bad-path", "is not an absolute Windows path; WSL expands neither %VARIABLES% nor ~, "
		    "and removes only double quotes"};

static const struct config_doubt *doubt_characters(const char *text)
{
	for (const char *at = text; *at; at++) {
		if ((unsigned char)*at >= 0x80)
			return &config_doubt_non_ascii;
		if (iscntrl((unsigned char)*at))
			return &control_character;
	}
	return text[0] == ';' || strstr(text, " ;") ? &semicolon : NULL;
}

static const struct config_doubt *doubt_size(const struct config_key *key, const char *text,
					     double bytes)
{
	double least = text_equal(key->name, "memory") ? LEAST_MEMORY_BYTES : LEAST_SIZE_BYTES;

	if (strchr(text, '-'))
		return &negative_size;
	return bytes > 0 && bytes < least ? &tiny_size : NULL;
}

static bool is_absolute_on_windows(const char *path)
{
	if (isalpha((unsigned char)path[0]) && path[1] == ':')
		return path[2] == '\\' || path[2] == '/';
	return strspn(path, "\\/") >= 2;
}

const struct config_doubt *config_doubt_value(const struct config_key *key, const char *text,
					      const json_t *value)
{
	const struct config_doubt *doubt = doubt_characters(text);

	if (doubt)
		return doubt;
	switch (key->type) {
	case CONFIG_SIZE:
		return doubt_size(key, text, json_number_value(value));
	case CONFIG_INTEGER:
		return text[0] == '0' && isdigit((unsigned char)text[1]) &&
				       json_integer_value(value) != strtoll(text, NULL, 10)
			       ? &octal
			       : NULL;
	case CONFIG_PATH:
		return *text && (!is_absolute_on_windows(text) || text_matches("*%*%*", text))
			       ? &not_absolute
			       : NULL;
	default:
		return NULL;
	}
}
