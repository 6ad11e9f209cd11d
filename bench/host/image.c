#include "host/image.h"

#include <stdint.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/base/text.h"
#include "lib/base/unicode.h"
#include "lib/os/file.h"
#include "lib/request/definition.h"

#define SUITE "libexec/guestbench/suite"
#define SETTINGS_DIR "etc/guestbench/"
#define SETTING_BYTE_LIMIT (1U << 20)

/* A tar header's fields. A GNU entry of type L holds the next entry's long name. */
enum {
	BLOCK_BYTES = 512,
	NAME_BYTES = 100,
	SIZE_AT = 124,
	TYPE_AT = 156,
	MAGIC_AT = 257,
};

/* The first of the paths that is a file. One that starts with ../ is under the prefix. */
static char *find_installed(const char *what, const char *const paths[], struct error *error)
{
	AUTO_FREE char *program = os_program_path();
	AUTO_FREE char *dir = path_parent(program ? program : "");
	AUTO_FREE char *prefix = path_parent(dir);
	AUTO_BUFFER tried = {0};

	for (; *paths; paths++) {
		const char *in_prefix = text_after(*paths, "../");
		AUTO_FREE char *path =
			in_prefix ? path_join(prefix, in_prefix) : path_join(dir, *paths);

		if (os_path_kind(path) == PATH_FILE)
			return xstrdup(path);
		buffer_printf(&tried, "%s%s", tried.length ? " or " : "", path);
	}
	error_format(error, "there is no %s at %s", what, buffer_text(&tried));
	return NULL;
}

char *image_default_path(struct error *error)
{
	static const char *const paths[] = {"guestbench.tar.gz",
					    "../share/guestbench/guestbench.tar.gz", NULL};
	char *path = find_installed("image", paths, error);

	if (!path)
		error_format(error, "%s; name one with --image", error->message);
	return path;
}

char *suite_path(struct error *error)
{
	static const char *const paths[] = {SUITE, "../" SUITE, "../usr/" SUITE, NULL};
	char *path = find_installed("suite", paths, error);

	if (!path)
		error_format(error, "%s; copy libexec/ with the program, or use `make install`",
			     error->message);
	return path;
}

static void add_setting(const char *name, const char *bytes, size_t size, void *catalogue)
{
	AUTO_BUFFER text = {0};
	struct definition definition;

	if (text_equal(name, "cases.json")) {
		json_auto_t *cases = json_loadb(bytes, size, 0, NULL);

		json_array_extend(catalogue, cases);
	} else if (text_after(name, "workloads/") && text_ends_with(name, ".ini")) {
		unicode_decode(&text, bytes, size);
		if (definition_parse(buffer_text(&text), name, &definition, &(struct error){0})) {
			definition_describe(&definition, catalogue);
			definition_free(&definition);
		}
	}
}

typedef void setting_reader(const char *name, const char *bytes, size_t size, void *context);

/* Stops after the settings, which come before a pack's many files. */
static void read_settings(gzFile tarball, setting_reader *take, void *context)
{
	AUTO_FREE char *bytes = xcalloc(SETTING_BYTE_LIMIT + 1, 1);
	char header[BLOCK_BYTES + 1] = "";
	bool has_long_name = false;
	bool reached = false;

	while (gzread(tarball, header, BLOCK_BYTES) == BLOCK_BYTES &&
	       text_after(header + MAGIC_AT, "ustar")) {
		AUTO_FREE char *path =
			has_long_name ? xstrdup(bytes) : xstrndup(header, NAME_BYTES);
		const char *name =
			text_after(path + (text_after(path, "./") ? 2 : 0), SETTINGS_DIR);
		size_t size = strtoul(header + SIZE_AT, NULL, 8);
		size_t kept = size <= SETTING_BYTE_LIMIT ? size : 0;

		has_long_name = header[TYPE_AT] == 'L';
		if (size > INT32_MAX || (reached && !name && !has_long_name) ||
		    gzfread(bytes, 1, kept, tarball) != kept ||
		    gzseek(tarball, (z_off_t)(size - kept + -size % BLOCK_BYTES), SEEK_CUR) < 0)
			return;
		bytes[kept] = '\0';
		reached |= name != NULL;
		if (name)
			take(name, bytes, kept, context);
	}
}

static bool read_image(const char *path, setting_reader *take, void *context, struct error *error)
{
	FILE *file = os_open(path, "r", error);

	if (!file)
		return false;

	gzFile tarball = gzdopen(dup(fileno(file)), "rb");

	read_settings(tarball, take, context);
	gzclose_r(tarball);
	fclose(file);
	return true;
}

static void find_suite(const char *name, const char *bytes, size_t size, void *found)
{
	static const char key[] = "\nsuite\t";
	const char *line = size && text_equal(name, "manifest") ? strstr(bytes, key) : NULL;
	char **suite = found;

	if (line && !*suite)
		*suite = xstrndup(line + strlen(key), strcspn(line + strlen(key), "\n"));
}

char *image_suite(const char *path)
{
	char *suite = NULL;

	read_image(path, find_suite, &suite, NULL);
	return suite;
}

json_t *image_catalogue(const char *path, const struct request *request, struct error *error)
{
	json_auto_t *catalogue = json_array();
	struct definitions own = {0};
	bool is_read = read_image(path, add_setting, catalogue, error) &&
		       definitions_of_request(&own, request, error);

	for (size_t i = 0; i < own.count; i++)
		definition_describe(&own.items[i], catalogue);
	definitions_free(&own);
	return is_read ? json_incref(catalogue) : NULL;
}
