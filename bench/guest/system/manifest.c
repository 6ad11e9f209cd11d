#include "guest/system/manifest.h"

#include <string.h>

#include "lib/base/text.h"

#define MOST_FIELDS 5

static size_t split_at_tabs(char *line, char *fields[MOST_FIELDS])
{
	size_t count = 0;

	while (line && count < MOST_FIELDS)
		fields[count++] = strsep(&line, "\t");
	return count;
}

static bool add_entry(struct manifest *manifest, struct manifest_entry entry)
{
	if (entry.path[0] != '/')
		return false;
	manifest->entries[manifest->entry_count++] = entry;
	return true;
}

/* Lines of other kinds are there for people, and for the id. */
static bool parse_line(char *line, struct manifest *manifest)
{
	char *fields[MOST_FIELDS] = {0};
	size_t count = split_at_tabs(line, fields);
	struct manifest_entry entry = {.path = fields[1]};

	if (text_equal(fields[0], "file")) {
		entry.kind = MANIFEST_FILE;
		entry.content = fields[4];
		return count == 5 && text_to_u64(fields[3], &entry.size) &&
		       add_entry(manifest, entry);
	}
	if (text_equal(fields[0], "link")) {
		entry.kind = MANIFEST_LINK;
		entry.content = fields[2];
		return count == 3 && add_entry(manifest, entry);
	}
	if (text_equal(fields[0], "name"))
		manifest->name = fields[1];
	if (text_equal(fields[0], "version"))
		manifest->version = fields[1];
	return true;
}

static size_t count_lines(const char *text)
{
	size_t count = 1;

	for (; *text; text++)
		count += *text == '\n';
	return count;
}

bool manifest_parse(char *text, struct manifest *manifest, struct error *error)
{
	size_t number = 1;

	manifest->entries = xcalloc(count_lines(text), sizeof(*manifest->entries));
	for (char *line; (line = text_next_line(&text)); number++)
		if (!parse_line(line, manifest))
			return error_set(error, "line %zu is damaged", number);
	if (!manifest->name || !manifest->version || manifest->entry_count == 0)
		return error_set(error, "it lacks a name, a version or files");
	return true;
}

void manifest_free(struct manifest *manifest)
{
	free(manifest->entries);
	*manifest = (struct manifest){0};
}
