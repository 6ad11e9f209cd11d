#include "lib/base/alloc.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *memory)
{
	if (!memory) {
		fputs("guestbench: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *array, size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes))
		return checked(NULL);
	return checked(realloc(array, bytes ? bytes : 1));
}

char *xstrdup(const char *text)
{
	return xstrndup(text, SIZE_MAX / 2);
}

char *xstrndup(const char *text, size_t length)
{
	size_t used = 0;

	while (used < length && text[used])
		used++;
	return memcpy(xcalloc(used + 1, 1), text, used);
}

char *xvformat(const char *format, va_list arguments)
{
	va_list again;

	va_copy(again, arguments);
	int length = vsnprintf(NULL, 0, format, again);
	va_end(again);

	size_t size = length < 0 ? 1 : (size_t)length + 1;
	char *text = xcalloc(size, 1);

	vsnprintf(text, size, format, arguments);
	return text;
}

char *xformat(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvformat(format, arguments);
	va_end(arguments);
	return text;
}

void free_variable(void *variable)
{
	free(*(void **)variable);
}
