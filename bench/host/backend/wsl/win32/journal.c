#include "host/backend/wsl/win32/journal.h"

#include <jansson.h>
#include <string.h>

#include "host/backend/wsl/wsl_text.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/log.h"
#include "lib/os/win32/win32.h"

#define JOURNAL_FORMAT 1
#define JOURNAL_BYTE_LIMIT (64U << 10)
#define JOURNAL_FIELDS "{s:i, s:s, s:b, s:b, s:o, s:s}"

static bool is_staging_name(const char *path)
{
	return text_equal(path_name(path), STAGING_NAME) ||
	       text_matches(STAGING_NAME "-????????", path_name(path));
}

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
	    format != JOURNAL_FORMAT || (*staging && !is_staging_name(staging)))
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

#define NOTICE "# Put here by guestbench for a moment. If it stays, run: guestbench restore\n"

static char *original_path(const char *path)
{
	return xformat("%s" OWN_FILE_SUFFIX "original", path);
}

static char *draft_path(const char *path)
{
	return xformat("%s" OWN_FILE_SUFFIX "draft", path);
}

bool config_swap_in(const char *path, const char *text, struct journal *journal,
		    struct error *error)
{
	AUTO_FREE char *original = original_path(path);
	AUTO_FREE char *draft = draft_path(path);
	AUTO_FREE char *whole = xformat(NOTICE "%s", text);

	journal->own_config = hash_bytes(whole, strlen(whole));
	journal->user_had_config = win32_name_is_taken(path);
	journal->vm_is_altered = true;
	return journal_save(journal, error) &&
	       os_write_file(draft, whole, strlen(whole), REPLACE_EXISTING, error) &&
	       (!journal->user_had_config || os_rename(path, original, KEEP_EXISTING, error)) &&
	       os_rename(draft, path, KEEP_EXISTING, error);
}

/* If the user had a file and it is not set aside, then it is the one in place. */
bool config_is_swapped(const char *path, const struct journal *journal)
{
	AUTO_FREE char *original = original_path(path);

	return win32_name_is_taken(original) ||
	       (*journal->own_config.hex && !journal->user_had_config);
}

static bool keep_edited_file(const char *path, struct error *error)
{
	AUTO_FREE char *kept = xformat("%s.edited", path);

	for (unsigned number = 2; win32_name_is_taken(kept) && number < 1000; number++) {
		free(kept);
		kept = xformat("%s.edited-%u", path, number);
	}
	if (!os_rename(path, kept, KEEP_EXISTING, error))
		return false;
	log_warning("%s was edited while guestbench had replaced it. It is now as it was before, "
		    "and the edited file is kept as %s",
		    path, kept);
	return true;
}

static bool swap_back(const char *path, const struct journal *journal, struct error *error)
{
	AUTO_FREE char *original = original_path(path);
	struct hash found;
	bool is_ours =
		os_hash_file(path, &found, NULL) && text_equal(found.hex, journal->own_config.hex);

	if (!is_ours && win32_name_is_taken(path) && !keep_edited_file(path, error))
		return false;
	if (win32_name_is_taken(original))
		return os_rename(original, path, is_ours ? REPLACE_EXISTING : KEEP_EXISTING, error);
	return !is_ours || os_remove(path, error);
}

bool config_put_back(const char *path, struct journal *journal, struct error *error)
{
	AUTO_FREE char *draft = draft_path(path);
	struct error cause;

	if (config_is_swapped(path, journal) && !swap_back(path, journal, &cause))
		return error_set(error,
				 "%s. Your .wslconfig is not back yet: close what holds that file, "
				 "and run `guestbench restore`",
				 cause.message);
	os_remove(draft, NULL);
	if (!*journal->own_config.hex)
		return true;
	journal->own_config = (struct hash){0};
	return journal_save(journal, error);
}
