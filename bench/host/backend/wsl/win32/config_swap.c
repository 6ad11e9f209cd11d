#include "host/backend/wsl/win32/config_swap.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/log.h"
#include "lib/os/win32/paths.h"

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
