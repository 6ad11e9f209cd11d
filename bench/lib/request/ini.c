#include "lib/request/ini.h"

#include <string.h>

#include "lib/base/buffer.h"
#include "lib/base/text.h"

struct lines {
	char *rest;
	char *current; /* NULL after the last */
	unsigned number;
};

static void advance(struct lines *lines)
{
	lines->current = text_next_line(&lines->rest);
	lines->number++;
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
static void continue_value(struct lines *lines, size_t key_indent, struct buffer *value)
{
	size_t margin = 0;
	size_t line_ends = 1;

	for (; lines->current; advance(lines)) {
		size_t indent = indent_of(lines->current);

		if (is_blank(lines->current)) {
			line_ends++;
			continue;
		}
		if (indent <= key_indent && is_comment(lines->current))
			continue;
		if (indent <= key_indent)
			return;
		if (!margin)
			margin = indent;
		for (; value->length && line_ends; line_ends--)
			buffer_add_char(value, '\n');
		for (size_t column = margin; column < indent; column++)
			buffer_add_char(value, lines->current[column]);
		buffer_add(value, text_trim(lines->current));
		line_ends = 1;
	}
}

static bool take_entry(struct lines *lines, ini_visitor *visit, void *context, struct error *error)
{
	struct ini_entry entry = {0};
	size_t indent = indent_of(lines->current);
	char *line = text_trim(lines->current);
	char *mark = strchr(line, line[0] == '[' ? ']' : '=');
	AUTO_BUFFER value = {0};

	advance(lines);
	if (line[0] == '[') {
		if (!mark || !(is_blank(mark + 1) || is_comment(mark + 1)))
			return error_set(error, "write a section's heading as [name]");
		*mark = '\0';
		entry.section = text_trim(line + 1);
		return visit(context, &entry, error);
	}
	if (!mark || mark == line)
		return error_set(error,
				 "expected key = value; indent a line that continues a value");
	*mark = '\0';
	buffer_add(&value, text_trim(mark + 1));
	continue_value(lines, indent, &value);
	entry.key = text_trim(line);
	entry.value = buffer_text(&value);
	return visit(context, &entry, error);
}

bool ini_parse(const char *text, const char *path, ini_visitor *visit, void *context,
	       struct error *error)
{
	AUTO_FREE char *copy = xstrdup(text);
	struct lines lines = {.rest = copy};
	struct error cause;

	/* Some editors end a line with CR alone. */
	for (char *end = copy; (end = strchr(end, '\r'));)
		*end = '\n';
	for (advance(&lines); lines.current;) {
		unsigned first_line = lines.number;

		if (is_blank(lines.current) || is_comment(lines.current))
			advance(&lines);
		else if (!take_entry(&lines, visit, context, &cause))
			return error_set(error, "%s:%u: %s", path, first_line, cause.message);
	}
	return true;
}
