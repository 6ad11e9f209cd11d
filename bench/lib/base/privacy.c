#include "lib/base/privacy.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/buffer.h"
#include "lib/base/hash.h"
#include "lib/base/text.h"

#define MACHINE_ID_DIGITS 6
#define SEPARATORS "/\\"

/* Desktops mount a disk on /media/USER/LABEL, and people mount their own on /media/NAME. */
static bool is_media_of_user(const char *name)
{
	AUTO_FREE char *first = xstrndup(name, strcspn(name, SEPARATORS " ,;'\"\n"));
	AUTO_FREE char *home = xformat("/home/%s", first);

	return text_equal(first, getenv("USER")) || text_equal(first, getenv("SUDO_USER")) ||
	       access(home, F_OK) == 0;
}

/* The start of the user's name, if `at` is the separator before a directory of homes. */
static const char *user_name_after(const char *at)
{
	static const char *const parents[] = {"home", "Users", "run/media", "media"};

	if (!strchr(SEPARATORS, *at))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(parents); i++) {
		const char *rest = text_after_nocase(at + 1, parents[i]);
		const char *name = rest ? rest + strspn(rest, SEPARATORS) : NULL;

		if (name != rest && (!text_equal(parents[i], "media") || is_media_of_user(name)))
			return name;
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

char *machine_id_of(const char *name)
{
	/* A container has no way of its own to know where it runs. */
	const char *given = getenv("GUESTBENCH_MACHINE_NAME");

	if (given && *given)
		name = given;
	if (!name || !*name)
		return NULL;

	AUTO_FREE char *salted = xformat("guestbench %s", name);

	return xstrndup(hash_bytes(salted, strlen(salted)).hex, MACHINE_ID_DIGITS);
}
