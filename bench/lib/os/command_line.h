/* Windows passes a program one line of text. This is the quoting that CommandLineToArgvW undoes. */
#pragma once

#include "lib/base/buffer.h"

/* Adds a space unless the line is empty, and the word, quoted only if it needs to be. */
void command_line_add(struct buffer *line, const char *word);
