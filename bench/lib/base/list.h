/* A list that owns its strings. Start from {0}; a NULL follows the items, as in an argv. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "lib/base/alloc.h"

struct string_list {
	char **items;
	size_t count;
	size_t capacity;
};

void list_add(struct string_list *list, const char *text);
void list_addf(struct string_list *list, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds each argument up to a NULL. */
void list_add_many(struct string_list *list, ...) __attribute__((sentinel));
void list_extend(struct string_list *list, const struct string_list *more);
/* Adds the non-empty parts of `text` between any of the separators. */
void list_split(struct string_list *list, const char *text, const char *separators);
bool list_contains(const struct string_list *list, const char *text);
void list_sort(struct string_list *list);
NEVER_NULL char *list_join(const struct string_list *list, const char *separator);
void list_free(struct string_list *list);

#define AUTO_LIST __attribute__((cleanup(list_free))) struct string_list
