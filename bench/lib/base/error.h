/* Why a function returned false: one sentence that names the file and the cause. */
#pragma once

#include <stdbool.h>

#include "lib/base/alloc.h"

struct error {
	char message[1024];
};

/* `error` may be NULL. The arguments may include its earlier message, to add context to it. */
void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* For `return error_set(error, ...)`. A macro, so that the compiler sees the false. */
#define error_set(error, ...) (error_format(error, __VA_ARGS__), false)
