#include "lib/base/privacy.h"

#include <string.h>

#include "lib/base/buffer.h"
#include "lib/base/text.h"

#define SEPARATORS "/\\"

/* The start of the user's name, if `at` is the separator before a directory of homes. */
static const char *user_name_after(const char *at)
{
	static const char *const parents[] = {"home", "Users", "run/media", "media"};

	if (!strchr(SEPARATORS, *at))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(parents); i++) {
		const char *rest = text_after_nocase(at + 1, parents[i]);

		if (rest && strspn(rest, SEPARATORS))
			return rest + strspn(rest, SEPARATORS);
	}
	return NULL;
}

/* A name may hold spaces and quotes, so it runs to the next separator unless a new word starts. */
static size_t name_length(const char *name)
{
	size_t length = strcspn(name, SEPARATORS ",;\"\n");

	for (size_t i = 0; i < length; i++) {
		/* The shell's '\'' for an apostrophe. */
		if (text_after(name + i, "'\\''")) {
			i += 3;
			length = i + 1 + strcspn(name + i + 1, SEPARATORS ",;\"\n");
		} else if (text_after(name + i, " -") || text_after(name + i, "' ") ||
			   text_after(name + i, ": ") || text_equal(name + i, "'") ||
			   (name[i] == ' ' && i + 1 == length)) {
			return i;
		}
	}
	return length;
}

char *without_user_names(const char *text)
{
	struct buffer copy = {0};

	while (*text) {
		const char *name = user_name_after(text);
		size_t length = name ? name_length(name) : 0;

		if (!length || (length == strlen("Public") && text_after_nocase(name, "Public"))) {
			buffer_add_char(&copy, *text++);
			continue;
		}
		buffer_append(&copy, text, (size_t)(name - text));
		buffer_add(&copy, "USER");
		text = name + length;
	}
	return buffer_take(&copy);
}
