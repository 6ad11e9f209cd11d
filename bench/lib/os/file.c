#include "lib/os/file.h"

#include <errno.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/base/unicode.h"
#include "lib/os/system.h"

bool os_read_file(const char *path, size_t limit, struct buffer *bytes, struct error *error)
{
	if (os_path_kind(path) == PATH_DIR)
		return error_set(error, "%s: is a directory, not a file", path);

	FILE *file = os_open(path, "r", error);
	char block[16384];
	size_t total = 0;

	if (!file)
		return false;
	buffer_add(bytes, "");
	for (size_t length; total <= limit && (length = fread(block, 1, sizeof(block), file));) {
		buffer_append(bytes, block, length);
		total += length;
	}

	int cause = ferror(file) ? errno : 0;

	fclose(file);
	if (cause)
		return error_set(error, "%s: %s", path, strerror(cause));
	if (total > limit) {
		bool whole_mib = limit % (1U << 20) == 0;

		return error_set(error, "%s: is larger than the limit of %u %s", path,
				 (unsigned)(limit >> (whole_mib ? 20 : 10)),
				 whole_mib ? "MiB" : "KiB");
	}
	return true;
}

char *os_read_text(const char *path, size_t limit, struct error *error)
{
	AUTO_BUFFER bytes = {0};
	AUTO_BUFFER text = {0};

	if (!os_read_file(path, limit, &bytes, error))
		return NULL;
	unicode_decode(&text, bytes.data, bytes.length);
	if (strlen(text.data) != text.length) {
		error_format(error, "%s: is not text: it holds a zero byte", path);
		return NULL;
	}
	return buffer_take(&text);
}

bool os_write_file(const char *path, const void *bytes, size_t length, enum if_present rule,
		   struct error *error)
{
	AUTO_FREE char *temporary = xformat("%s.%08x.tmp", path, (unsigned)os_random());
	FILE *file = os_open(temporary, "wx", error);

	if (!file)
		return false;
	if (length)
		fwrite(bytes, 1, length, file);
	if (os_close_durably(file, path, error) && os_rename(temporary, path, rule, error))
		return true;
	os_remove(temporary, NULL);
	return false;
}

bool os_copy_file(const char *from, const char *to, struct error *error)
{
	FILE *source = os_open(from, "r", error);
	FILE *copy = source ? os_open(to, "w", error) : NULL;
	char block[32768];
	bool copied = false;

	if (copy) {
		for (size_t length; (length = fread(block, 1, sizeof(block), source));)
			if (fwrite(block, 1, length, copy) != length)
				break;

		int cause = ferror(source) ? errno : 0;

		copied = os_close_durably(copy, to, error);
		if (cause)
			copied = error_set(error, "%s: %s", from, strerror(cause));
		if (!copied)
			os_remove(to, NULL);
	}
	if (source)
		fclose(source);
	return copied;
}

bool os_hash_file(const char *path, struct hash *hash, struct error *error)
{
	FILE *file = os_open(path, "r", error);

	if (!file)
		return false;

	bool hashed = hash_stream(file, hash) || error_set(error, "%s: %s", path, strerror(errno));

	fclose(file);
	return hashed;
}

static bool is_separator(char character)
{
	return character && strchr(os_path_separators, character);
}

const char *path_name(const char *path)
{
	const char *name = path;

	for (; *path; path++)
		if (is_separator(*path))
			name = path + 1;
	return name;
}

char *path_parent(const char *path)
{
	size_t length = (size_t)(path_name(path) - path);

	if (!length)
		return xstrdup(".");
	/* The separator of a root, `/` or `C:\`, is part of its name. */
	return xstrndup(path, length == 1 || path[length - 2] == ':' ? length : length - 1);
}

char *path_join(const char *dir, const char *name)
{
	if (!*dir || !*path_name(dir))
		return xformat("%s%s", dir, name);
	return xformat("%s%c%s", dir, os_path_separators[0], name);
}

const char *path_within(const char *path, const char *dir)
{
	const char *rest = text_after(path, text_equal(dir, "/") ? "" : dir);

	return rest && (!*rest || *rest == '/') ? rest : NULL;
}
