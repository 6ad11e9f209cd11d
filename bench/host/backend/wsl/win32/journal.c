#include "host/backend/wsl/win32/journal.h"

#include <jansson.h>
#include <string.h>

#include "host/backend/wsl/invocation.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/win32/paths.h"

#define JOURNAL_FORMAT 1
#define JOURNAL_BYTE_LIMIT (64U << 10)
#define JOURNAL_FIELDS "{s:i, s:s, s:b, s:b, s:o, s:s}"

/* All that a journal names gets removed, so it may name only what guestbench makes. */
static bool take_fields(struct journal *journal, json_t *root)
{
	const char *hash, *staging;
	int format, had_config, altered;
	json_t *names, *name;
	size_t i;

	if (json_unpack(root, JOURNAL_FIELDS, "format", &format, "own_config", &hash,
			"user_had_config", &had_config, "vm_is_altered", &altered, "distributions",
			&names, "staging", &staging) != 0 ||
	    format != JOURNAL_FORMAT || (*staging && !text_after(path_name(staging), STAGING_NAME)))
		return false;
	json_array_foreach(names, i, name)
		if (!json_is_string(name) || !wsl_is_own_name(json_string_value(name)))
			return false;
	json_array_foreach(names, i, name)
		list_add(&journal->distributions, json_string_value(name));
	snprintf(journal->own_config.hex, sizeof(journal->own_config.hex), "%s", hash);
	journal->user_had_config = had_config;
	journal->vm_is_altered = altered;
	journal->staging = *staging ? xstrdup(staging) : NULL;
	return true;
}

bool journal_load(struct journal *journal, struct error *error)
{
	if (!win32_name_is_taken(journal->path))
		return true;

	AUTO_FREE char *text = os_read_text(journal->path, JOURNAL_BYTE_LIMIT, NULL);
	json_t *root = text ? json_loads(text, 0, NULL) : NULL;
	bool loaded = root && take_fields(journal, root);

	json_decref(root);
	return loaded ||
	       error_set(error,
			 "%s: is damaged. Run `wsl --shutdown`, remove any distribution "
			 "named guestbench-... with `wsl --unregister`, and delete the file",
			 journal->path);
}

static bool journal_is_empty(const struct journal *journal)
{
	return !*journal->own_config.hex && !journal->vm_is_altered &&
	       !journal->distributions.count && !journal->staging;
}

bool journal_save(const struct journal *journal, struct error *error)
{
	if (journal_is_empty(journal))
		return os_remove(journal->path, error);

	json_t *names = json_array();

	for (size_t i = 0; i < journal->distributions.count; i++)
		json_array_append_new(names, json_string(journal->distributions.items[i]));

	json_t *root =
		json_pack(JOURNAL_FIELDS, "format", JOURNAL_FORMAT, "own_config",
			  journal->own_config.hex, "user_had_config", (int)journal->user_had_config,
			  "vm_is_altered", (int)journal->vm_is_altered, "distributions", names,
			  "staging", journal->staging ? journal->staging : "");
	AUTO_FREE char *text = json_dumps(root, JSON_INDENT(2));

	json_decref(root);
	if (!text)
		return error_set(error, "%s: out of memory", journal->path);
	return os_write_file(journal->path, text, strlen(text), REPLACE_EXISTING, error);
}

void journal_forget_distribution(struct journal *journal, const char *name)
{
	struct string_list kept = {0};

	for (size_t i = 0; i < journal->distributions.count; i++)
		if (!text_equal(journal->distributions.items[i], name))
			list_add(&kept, journal->distributions.items[i]);
	list_free(&journal->distributions);
	journal->distributions = kept;
}

void journal_free(struct journal *journal)
{
	free(journal->path);
	free(journal->staging);
	list_free(&journal->distributions);
	*journal = (struct journal){0};
}
