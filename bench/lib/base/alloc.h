/* Allocation that ends the program when memory runs out, so that callers need no check. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#ifdef __clang__
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#else
#define PRINTF_LIKE(text, first) __attribute__((format(gnu_printf, text, first)))
#endif
#define NEVER_NULL __attribute__((returns_nonnull))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *array, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xformat(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *xvformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* `AUTO_FREE char *path = xformat(...);` frees the value when its block ends. */
void free_variable(void *variable);
#define AUTO_FREE __attribute__((cleanup(free_variable)))
