#include "host/backend/wsl/output.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/list.h"
#include "lib/base/text.h"
#include "lib/base/unicode.h"

#define WIDE_LINE_END "\r\0\n\0"
#define WIDE_LINE_END_BYTES 4U
#define BYTE_ORDER_MARK "\xFF\xFE"
#define FULLWIDTH_COLON "\xEF\xBC\x9A"

/* Up to and including the first end of a UTF-16 line, or all. */
static size_t piece_length(const char *bytes, size_t length)
{
	for (size_t i = 0; i + WIDE_LINE_END_BYTES <= length; i++)
		if (memcmp(bytes + i, WIDE_LINE_END, WIDE_LINE_END_BYTES) == 0)
			return i + WIDE_LINE_END_BYTES;
	return length;
}

/*
 * A piece is the guest's lines, then one line of UTF-16. The guest's have no zero byte, and the
 * rest has an even length, which tells a line feed from the half of a letter such as U+4E0A.
 */
static size_t guest_length(const char *piece, size_t length)
{
	const char *zero = memchr(piece, '\0', length);

	if (!zero)
		return length;

	size_t first_zero = (size_t)(zero - piece);

	for (size_t start = first_zero; start > 0; start--)
		if (piece[start - 1] == '\n' && (length - start) % 2 == 0)
			return start;
	if (length % 2 == 0)
		return 0;
	/* The guest left a line open: UTF-16 starts with the letter that holds the zero. */
	return (length - first_zero) % 2 == 0 || first_zero == 0 ? first_zero : first_zero - 1;
}

static void add_wide(struct buffer *text, const char *bytes, size_t length)
{
	AUTO_BUFFER marked = {0};

	if (length < 2 || memcmp(bytes, BYTE_ORDER_MARK, 2) != 0)
		buffer_add(&marked, BYTE_ORDER_MARK);
	buffer_append(&marked, bytes, length);
	unicode_decode(text, marked.data, marked.length);
}

char *wsl_decode(const void *bytes, size_t length)
{
	AUTO_BUFFER text = {0};

	for (const char *at = bytes; length;) {
		size_t piece = piece_length(at, length);
		size_t guest = guest_length(at, piece);

		unicode_decode(&text, at, guest);
		add_wide(&text, at + guest, piece - guest);
		at += piece;
		length -= piece;
	}
	for (size_t i = 0; i < text.length; i++)
		if (!text.data[i])
			text.data[i] = ' ';
	return utf8_repair(buffer_text(&text));
}

/* The value of "label: value" if it is a version, else NULL. */
static const char *version_in(char *line)
{
	char *colon = strstr(line, FULLWIDTH_COLON);
	char *value = colon ? colon + strlen(FULLWIDTH_COLON) : strchr(line, ':');

	if (!value)
		return NULL;
	value = text_trim(value + (*value == ':'));
	return *value && !strchr(value, ' ') ? value : NULL;
}

/* Labels are translated, so this goes by position, from the first line with a number. */
bool wsl_parse_versions(const char *text, struct wsl_versions *versions)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *cursor = copy;
	struct wsl_versions found = {0};
	size_t count = 0;

	*versions = found;
	for (char *line; count < COMPONENT_COUNT && (line = text_next_line(&cursor));) {
		const char *value = version_in(line);

		if (value && (count || strspn(value, "0123456789")))
			snprintf(found.of[count++], sizeof(found.of[0]), "%s", value);
	}
	if (count == COMPONENT_COUNT)
		*versions = found;
	return count == COMPONENT_COUNT;
}

/* From the right, since the heading is translated and an old name may hold spaces. */
static void add_distribution(struct distributions *all, const char *line)
{
	AUTO_LIST words = {0};
	bool is_default = line[0] == '*';
	uint64_t version;

	list_split(&words, line + is_default, " \t");
	if (words.count < 3 || !text_to_u64(words.items[words.count - 1], &version) || version > 9)
		return;

	AUTO_LIST name = {0};

	for (size_t i = 0; i < words.count - 2; i++)
		list_add(&name, words.items[i]);
	all->items = xreallocarray(all->items, all->count + 1, sizeof(*all->items));
	all->items[all->count++] = (struct distribution){
		.name = list_join(&name, " "),
		.state = xstrdup(words.items[words.count - 2]),
		.version = (unsigned)version,
		.is_default = is_default,
	};
}

struct distributions wsl_parse_distributions(const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *cursor = copy;
	struct distributions all = {0};

	for (const char *line; (line = text_next_line(&cursor));)
		add_distribution(&all, line);
	return all;
}

const struct distribution *distributions_find(const struct distributions *all, const char *name)
{
	for (size_t i = 0; i < all->count; i++)
		if (text_equal_nocase(all->items[i].name, name))
			return &all->items[i];
	return NULL;
}

void distributions_free(struct distributions *all)
{
	for (size_t i = 0; i < all->count; i++) {
		free(all->items[i].name);
		free(all->items[i].state);
	}
	free(all->items);
	*all = (struct distributions){0};
}
