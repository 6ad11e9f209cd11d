#include "guest/system/procfs.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/os/file.h"

#define TEXT_LIMIT (64U << 10)

static const char *root = "";

void procfs_use_root(const char *dir)
{
	root = dir;
}

bool procfs_exists(const char *path)
{
	AUTO_FREE char *rooted = xformat("%s%s", root, path);

	return os_path_kind(rooted) != PATH_MISSING;
}

void procfs_list(const char *dir, struct string_list *names)
{
	AUTO_FREE char *rooted = xformat("%s%s", root, dir);

	os_list_dir(rooted, names, NULL);
}

static char *copy_unless_empty(const char *text)
{
	return *text ? xstrdup(text) : NULL;
}

char *procfs_text(const char *path)
{
	AUTO_FREE char *rooted = xformat("%s%s", root, path);
	AUTO_BUFFER bytes = {0};

	/* Past the limit the read fails, but leaves the start: enough of a long cpuinfo. */
	os_read_file(rooted, TEXT_LIMIT, &bytes, NULL);
	return bytes.length ? copy_unless_empty(text_trim(bytes.data)) : NULL;
}

/* "model" is not the key of "model name : x", so a line with a colon is split there. */
static char *value_of_line(char *line, const char *key)
{
	char *separator = strchr(line, ':');

	if (!separator)
		separator = strchr(line, ' ');
	if (!separator)
		return NULL;
	*separator = '\0';
	return text_equal(text_trim(line), key) ? text_trim(separator + 1) : NULL;
}

char *procfs_field(const char *path, const char *key)
{
	AUTO_FREE char *text = procfs_text(path);
	char *cursor = text;

	for (char *line; text && (line = text_next_line(&cursor));) {
		const char *value = value_of_line(line, key);

		if (value)
			return copy_unless_empty(value);
	}
	return NULL;
}

char *procfs_choice(const char *path)
{
	AUTO_FREE char *text = procfs_text(path);
	const char *mark = text ? strpbrk(text, "[(") : NULL;

	return mark ? xstrndup(mark + 1, strcspn(mark + 1, "])")) : NULL;
}

char *procfs_boot_argument(const char *cmdline, const char *name)
{
	AUTO_FREE char *prefix = xformat("%s=", name);
	AUTO_LIST words = {0};
	const char *value = NULL;

	list_split(&words, cmdline ? cmdline : "", " \t\n");
	/* What follows -- is for init. */
	for (size_t i = 0; i < words.count && !text_equal(words.items[i], "--"); i++) {
		if (text_after(words.items[i], prefix))
			value = text_after(words.items[i], prefix);
	}
	return value ? copy_unless_empty(value) : NULL;
}

bool procfs_number(const char *path, uint64_t *value)
{
	AUTO_FREE char *text = procfs_text(path);

	return text && text_to_u64(text, value);
}

bool procfs_meminfo(const char *key, uint64_t *bytes)
{
	AUTO_FREE char *text = procfs_field("/proc/meminfo", key);
	uint64_t kib;

	if (!text || !text_ends_with(text, " kB"))
		return false;
	text[strlen(text) - strlen(" kB")] = '\0';
	if (!text_to_u64(text, &kib) || kib > UINT64_MAX / 1024)
		return false;
	*bytes = kib * 1024;
	return true;
}
