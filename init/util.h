/* Files and waits for a machine's start and end. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Reads up to `size` - 1 bytes and adds a NUL. Returns the length: 0 if the file is missing. */
size_t read_file(const char *path, char *text, size_t size);
/* Splits a line at a separator, in place. Returns how many of the `limit` words were set. */
size_t split_words(char *line, const char *separator, char **words, size_t limit);
int64_t now_ms(void);
/* One short sleep of a polling loop. */
void pause_briefly(void);
