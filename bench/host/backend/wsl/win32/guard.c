#include "host/backend/wsl/win32/guard.h"

#include "host/backend/wsl/wsl_text.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/log.h"
#include "lib/os/profile.h"
#include "lib/os/system.h"
#include "lib/os/win32/win32.h"

bool guard_open(struct guard *guard, bool yes, struct error *error)
{
	*guard = (struct guard){.profile = os_profile_dir(), .consent.always = yes};
	if (!guard->profile)
		return error_set(error, "Windows does not say where your profile directory is");
	guard->config_path = path_join(guard->profile, ".wslconfig");
	guard->journal.path = xformat("%s" OWN_FILE_SUFFIX "journal", guard->config_path);
	return true;
}

bool guard_finds_traces(const struct guard *guard)
{
	return win32_name_is_taken(guard->journal.path) ||
	       config_is_swapped(guard->config_path, &guard->journal);
}

static char *lock_path(const struct guard *guard)
{
	return xformat("%s" OWN_FILE_SUFFIX "lock", guard->config_path);
}

/* What os_write_file leaves if it is killed. */
static void remove_unfinished_files(const struct guard *guard)
{
	AUTO_LIST names = {0};

	os_list_dir(guard->profile, &names, NULL);
	for (size_t i = 0; i < names.count; i++) {
		const char *own = text_after(names.items[i], ".wslconfig" OWN_FILE_SUFFIX);
		AUTO_FREE char *path = path_join(guard->profile, names.items[i]);

		if (own && os_path_kind(path) == PATH_FILE &&
		    (text_matches("draft.????????.tmp", own) ||
		     text_matches("journal.????????.tmp", own)))
			os_remove(path, NULL);
	}
}

bool guard_lock_and_repair(struct guard *guard, struct error *error)
{
	AUTO_FREE char *path = lock_path(guard);
	bool busy;

	guard->lock = os_try_lock(path, &busy, error);
	if (!guard->lock)
		return busy ? error_set(error,
					"another guestbench is using WSL. Wait until it ends")
			    : false;
	remove_unfinished_files(guard);
	if (!guard_finds_traces(guard))
		return true;
	log_note("An earlier guestbench was cut off. Undoing its changes.");
	if (journal_load(&guard->journal, error))
		return guard_undo(guard, error);
	/* The user's file can come back without a journal. */
	config_put_back(guard->config_path, &guard->journal, error);
	return false;
}

bool guard_make_staging(struct guard *guard, const char *dir, struct error *error)
{
	AUTO_FREE char *parent = path_parent(dir);

	if (win32_name_is_taken(dir))
		return error_set(error,
				 "%s: is in the way, and guestbench has no record of making "
				 "it. Move it or remove it",
				 dir);
	guard->journal.staging = xstrdup(dir);
	if (journal_save(&guard->journal, error) && os_make_dirs(parent, error) &&
	    win32_make_new_dir(dir, error))
		return true;
	free(guard->journal.staging);
	guard->journal.staging = NULL;
	return false;
}

/*
 * The name has 48 random bits, so one in the journal is ours even if the import was cut off. Should
 * WSL still call it taken, it leaves the journal at once.
 */
char *guard_import(struct guard *guard, struct wsl_call *call, const char *image, unsigned version,
		   struct error *error)
{
	AUTO_FREE char *name = wsl_own_name(os_random(), version == 1 ? "wsl1" : "wsl2");
	AUTO_FREE char *dir = path_join(guard->journal.staging, name);
	AUTO_FREE char *line = wsl_import_line(name, dir, image, version);

	list_add(&guard->journal.distributions, name);
	if (!journal_save(&guard->journal, error))
		return NULL;
	if (wsl_run(call, line, error))
		return xstrdup(name);
	if (wsl_failed_with(call, "ERROR_ALREADY_EXISTS")) {
		journal_forget_distribution(&guard->journal, name);
		journal_save(&guard->journal, NULL);
	}
	return NULL;
}

static bool is_known_to_be_gone(const char *name)
{
	AUTO_DISTRIBUTIONS all = {0};

	return wsl_read_distributions(&all, NULL) && !distributions_find(&all, name);
}

bool guard_unregister(struct guard *guard, const char *name, struct error *error)
{
	AUTO_FREE char *line = xformat("--unregister %s", name);
	AUTO_CALL call = {.is_clean_up = true};

	if (!list_contains(&guard->journal.distributions, name))
		return error_set(error, "%s is not guestbench's to remove", name);
	if (!wsl_run(&call, line, error) && !wsl_failed_with(&call, "WSL_E_DISTRO_NOT_FOUND") &&
	    !is_known_to_be_gone(name))
		return error_set(error, "cannot remove %s: %s", name, error->message);
	journal_forget_distribution(&guard->journal, name);
	return journal_save(&guard->journal, error);
}

bool guard_shut_down(struct guard *guard, struct wsl_call *call, struct error *error)
{
	if (!wsl_run(call, SHUTDOWN_LINE, error))
		return false;
	list_free(&guard->consent.given_for);
	return true;
}

static bool stop_altered_vm(struct guard *guard, struct error *error)
{
	AUTO_CALL call = {.is_clean_up = true};
	AUTO_LIST running = {0};

	if (!guard->journal.vm_is_altered)
		return true;
	if (!consent_obtain(&guard->consent, &guard->journal.distributions, &running, error) ||
	    !guard_shut_down(guard, &call, error))
		return error_set(error,
				 "WSL may still be running with the test's kernel and "
				 "settings: %s",
				 error->message);
	/* While our file is in place, the next VM is altered too. */
	guard->journal.vm_is_altered = config_is_swapped(guard->config_path, &guard->journal);
	return journal_save(&guard->journal, error);
}

static bool unregister_all(struct guard *guard, struct error *error)
{
	AUTO_LIST names = {0};
	bool removed = true;

	list_extend(&names, &guard->journal.distributions);
	for (size_t i = 0; i < names.count; i++)
		removed &= guard_unregister(guard, names.items[i], error);
	return removed;
}

static bool remove_staging(struct guard *guard, struct error *error)
{
	if (guard->journal.staging && !os_remove(guard->journal.staging, error))
		return false;
	free(guard->journal.staging);
	guard->journal.staging = NULL;
	return journal_save(&guard->journal, error);
}

bool guard_undo(struct guard *guard, struct error *error)
{
	struct error later;
	bool restored = config_put_back(guard->config_path, &guard->journal, error);
	bool stopped = stop_altered_vm(guard, &later);
	bool removed = unregister_all(guard, stopped ? &later : &(struct error){0});

	if (!restored)
		return false;
	/* A VM, a distribution or a .wslconfig that is left needs its files. */
	if (stopped && removed && remove_staging(guard, &later))
		return true;
	return error_set(error,
			 "%s.\nYour .wslconfig is as it was. To finish, run `guestbench restore`",
			 later.message);
}

void guard_close(struct guard *guard)
{
	if (guard->lock) {
		AUTO_FREE char *path = lock_path(guard);

		os_unlock(guard->lock);
		/* Fails, as it should, if another launcher has taken it since. */
		os_remove(path, NULL);
	}
	free(guard->profile);
	free(guard->config_path);
	journal_free(&guard->journal);
	list_free(&guard->consent.given_for);
	*guard = (struct guard){0};
}
