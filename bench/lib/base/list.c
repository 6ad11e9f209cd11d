#include "lib/base/list.h"

#include <string.h>

#include "lib/base/buffer.h"

static void adopt(struct string_list *list, char *text)
{
	if (list->count + 2 > list->capacity) {
		list->capacity = 2 * list->count + 4;
		list->items = xreallocarray(list->items, list->capacity, sizeof(char *));
	}
	list->items[list->count++] = text;
	list->items[list->count] = NULL;
}

void list_add(struct string_list *list, const char *text)
{
	adopt(list, xstrdup(text));
}

void list_addf(struct string_list *list, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	adopt(list, xvformat(format, arguments));
	va_end(arguments);
}

void list_add_many(struct string_list *list, ...)
{
	va_list arguments;

	va_start(arguments, list);
	for (const char *text; (text = va_arg(arguments, const char *));)
		list_add(list, text);
	va_end(arguments);
}

void list_extend(struct string_list *list, const struct string_list *more)
{
	for (size_t i = 0; i < more->count; i++)
		list_add(list, more->items[i]);
}

void list_split(struct string_list *list, const char *text, const char *separators)
{
	while (*(text += strspn(text, separators))) {
		size_t length = strcspn(text, separators);

		adopt(list, xstrndup(text, length));
		text += length;
	}
}

bool list_contains(const struct string_list *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) == 0)
			return true;
	return false;
}

static int by_bytes(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

void list_sort(struct string_list *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(char *), by_bytes);
}

char *list_join(const struct string_list *list, const char *separator)
{
	struct buffer joined = {0};

	for (size_t i = 0; i < list->count; i++)
		buffer_printf(&joined, "%s%s", i ? separator : "", list->items[i]);
	return buffer_take(&joined);
}

void list_free(struct string_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct string_list){0};
}
