#include "lib/os/command_line.h"

#include <string.h>

void command_line_add(struct buffer *line, const char *word)
{
	size_t backslashes = 0;

	if (line->length)
		buffer_add_char(line, ' ');
	if (*word && !strpbrk(word, " \t\n\v\"")) {
		buffer_add(line, word);
		return;
	}
	buffer_add_char(line, '"');
	for (;; word++) {
		/* Backslashes count double before a quote, the closing one too. */
		if (*word == '"' || !*word)
			for (size_t i = 0; i < backslashes + (*word == '"'); i++)
				buffer_add_char(line, '\\');
		if (!*word)
			break;
		backslashes = *word == '\\' ? backslashes + 1 : 0;
		buffer_add_char(line, *word);
	}
	buffer_add_char(line, '"');
}
