/* Bytes that grow. Start from {0}; once anything is added, a NUL follows the data. */
#pragma once

#include <stddef.h>

#include "lib/base/alloc.h"

struct buffer {
	char *data;
	size_t length;
	size_t capacity;
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char character);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
NEVER_NULL const char *buffer_text(const struct buffer *buffer);
/* Hands the text to the caller, who frees it, and leaves the buffer empty. */
NEVER_NULL char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

#define AUTO_BUFFER __attribute__((cleanup(buffer_free))) struct buffer
