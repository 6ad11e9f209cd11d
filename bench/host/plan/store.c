#include "host/plan/store.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/os/log.h"
#include "lib/result/reader.h"
#include "lib/result/writer.h"

#define LOCK_NAME ".guestbench-lock"
#define ASIDE_NAME "unfinished"

json_t *plan_field(const struct result *result, const char *key)
{
	return json_object_get(json_object_get(result->extra, "plan"), key);
}

struct os_lock *store_lock(const char *out, struct error *error)
{
	AUTO_FREE char *path = path_join(out, LOCK_NAME);
	bool busy = false;
	struct os_lock *lock = os_make_dirs(out, error) ? os_try_lock(path, &busy, error) : NULL;

	if (busy)
		error_format(error,
			     "%s: another `guestbench boot` is writing there; wait for it, since "
			     "two at once would disturb each other",
			     out);
	else if (!lock)
		error_format(error, "--out %s: cannot write there: %s", out, error->message);
	return lock;
}

void store_unlock(struct os_lock *lock, const char *out)
{
	AUTO_FREE char *path = path_join(out, LOCK_NAME);
	/* While it is held, lest it be another's by then. Windows allows it only afterwards. */
	bool removed = os_remove(path, NULL);

	os_unlock(lock);
	if (!removed)
		os_remove(path, NULL);
}

bool store_make_dir(const char *out, const char *name, struct error *error)
{
	AUTO_FREE char *dir = path_join(out, name);
	AUTO_LIST names = {0};

	if (!os_list_dir(out, &names, error))
		return false;
	if (list_contains(&names, name))
		return os_make_dirs(dir, error);

	/* The file system knows letters beyond ASCII; we know that the directory may move to
	 * Windows.
	 */
	bool collides = os_path_kind(dir) != PATH_MISSING;

	for (size_t i = 0; i < names.count; i++)
		collides |= text_equal_nocase(names.items[i], name);
	if (collides)
		return error_set(error,
				 "%s: another name there differs only in letter case; use that "
				 "spelling, or another name",
				 dir);
	return os_make_dirs(dir, error);
}

static bool is_result_name(const char *name)
{
	const char *extension = strrchr(name, '.');

	return name[0] != '.' && extension && text_equal_nocase(extension, ".json");
}

struct result *store_fetch_result(const char *dir, struct error *error)
{
	AUTO_LIST names = {0};

	os_list_dir(dir, &names, NULL);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(dir, names.items[i]);

		if (is_result_name(names.items[i]))
			return result_load(path, error);
	}
	error_format(error, "it left no result");
	return NULL;
}

/* A line that sorts as the boots ran, even those within one second. */
static char *moment_of(const struct result *result)
{
	return xformat("%-30.30s%015.0f\n", result->started,
		       result_fact_number(result, "run.first_sample_unix_ms"));
}

static bool ran_before(const struct result *left, const struct result *right)
{
	AUTO_FREE char *left_moment = moment_of(left);
	AUTO_FREE char *right_moment = moment_of(right);

	return strcmp(left_moment, right_moment) < 0;
}

static void set_newest(struct shelf *shelf, struct result *result, const char *path)
{
	if (shelf->newest != shelf->oldest)
		result_free(shelf->newest);
	if (!shelf->oldest)
		shelf->oldest = result;
	shelf->newest = result;
	result_set_text(&shelf->newest_path, path);
}

static void take_stored(struct shelf *shelf, struct result *result, const char *path)
{
	bool counts = !result->partial && !list_contains(&shelf->boot_ids, result->boot_id);

	if (counts)
		list_add(&shelf->boot_ids, result->boot_id);
	if (counts && !(shelf->newest && ran_before(result, shelf->newest)))
		set_newest(shelf, result, path);
	else
		result_free(result);
}

bool shelf_read(struct shelf *shelf, const char *out, const char *name, const char *plan_id,
		size_t limit, struct error *error)
{
	AUTO_LIST names = {0};

	*shelf = (struct shelf){.dir = path_join(out, name)};
	if (os_path_kind(shelf->dir) == PATH_MISSING)
		return true;
	if (!os_list_dir(shelf->dir, &names, error))
		return false;
	/* A result's name starts with its time, so this is the order of the boots. */
	for (size_t i = 0; i < names.count && shelf->boot_ids.count < limit; i++) {
		if (!is_result_name(names.items[i]))
			continue;

		AUTO_FREE char *path = path_join(shelf->dir, names.items[i]);
		struct result *result = result_load(path, error);

		if (!result)
			return error_set(error, "%s\nMove that file away, or use another --out.",
					 error->message);
		if (plan_id && !text_equal(json_string_value(plan_field(result, "id")), plan_id)) {
			shelf->stranger = result;
			shelf->stranger_path = xstrdup(path);
			break;
		}
		take_stored(shelf, result, path);
	}
	return true;
}

static bool is_comparable(const struct shelf *shelf, const struct result *like)
{
	const struct result *result = shelf->oldest;

	if (!result || !plan_field(result, "variant"))
		return false;
	if (text_equal(result->image_id, like->image_id) &&
	    text_equal(result->profile, like->profile))
		return true;
	log_warning("%s was measured with another image or profile, so it is not compared",
		    shelf->dir);
	return false;
}

void store_list_variants(const char *out, const struct result *like, struct string_list *dirs)
{
	AUTO_LIST names = {0};
	AUTO_LIST dated = {0};

	os_list_dir(out, &names, NULL);
	for (size_t i = 0; i < names.count; i++) {
		struct shelf shelf;
		struct error error;

		if (shelf_read(&shelf, out, names.items[i], NULL, 1, &error) &&
		    is_comparable(&shelf, like)) {
			AUTO_FREE char *moment = moment_of(shelf.oldest);

			list_addf(&dated, "%s%s", moment, shelf.dir);
		}
		shelf_free(&shelf);
	}
	list_sort(&dated);
	for (size_t i = 0; i < dated.count; i++)
		list_add(dirs, strchr(dated.items[i], '\n') + 1);
}

bool shelf_add(struct shelf *shelf, struct result *result, struct error *error)
{
	AUTO_FREE char *path = result_save(result, shelf->dir, error);

	if (!path)
		return false;
	list_add(&shelf->boot_ids, result->boot_id);
	set_newest(shelf, result, path);
	shelf->has_grown = true;
	return true;
}

void shelf_set_aside(const struct shelf *shelf, const struct result *result)
{
	AUTO_FREE char *dir = path_join(shelf->dir, ASIDE_NAME);
	struct error error;
	AUTO_FREE char *path = result_save(result, dir, &error);

	if (path)
		log_note("Its %sresult, which does not count: %s",
			 result->partial ? "partial " : "", path);
	else
		log_warning("its result is lost: %s", error.message);
}

void shelf_keep_console(const struct shelf *shelf, const struct buffer *console)
{
	AUTO_FREE char *dir = path_join(shelf->dir, ASIDE_NAME);
	struct error error;

	for (unsigned number = 1; console->length; number++) {
		AUTO_FREE char *name = xformat("console-%u.log", number);
		AUTO_FREE char *path = path_join(dir, name);

		if (os_path_kind(path) != PATH_MISSING)
			continue;
		if (os_make_dirs(dir, &error) &&
		    os_write_file(path, console->data, console->length, KEEP_EXISTING, &error))
			log_note("Its console: %s", path);
		else
			log_warning("its console is lost: %s", error.message);
		break;
	}
}

void shelf_remove_if_empty(const struct shelf *shelf)
{
	AUTO_LIST names = {0};

	if (os_list_dir(shelf->dir, &names, NULL) && !names.count)
		os_remove(shelf->dir, NULL);
}

void shelf_free(struct shelf *shelf)
{
	if (shelf->newest != shelf->oldest)
		result_free(shelf->newest);
	result_free(shelf->oldest);
	result_free(shelf->stranger);
	list_free(&shelf->boot_ids);
	free(shelf->dir);
	free(shelf->newest_path);
	free(shelf->stranger_path);
	*shelf = (struct shelf){0};
}
