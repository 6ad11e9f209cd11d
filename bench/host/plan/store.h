/* The --out folder: a folder for each variant, which holds only checked results of one plan. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/os/file.h"
#include "lib/result/result.h"

/* What a variant's folder holds. */
struct shelf {
	char *folder;
	/* Of the complete results, each once. */
	struct string_list boot_ids;
	struct result *oldest;
	struct result *newest;
	char *newest_path;
	bool has_grown; /* since it was read */
	/* The first result whose plan is not the one asked for, or NULL. */
	struct result *stranger;
	char *stranger_path;
};

/* Makes `out`, and keeps other launchers from it. */
struct os_lock *store_lock(const char *out, struct error *error);
void store_unlock(struct os_lock *lock, const char *out);
/* Makes the folder, unless its name differs only in letter case from another's. */
bool store_make_folder(const char *out, const char *name, struct error *error);
/* The folders in `out` that hold results of named variants, the one booted first at the front. */
void store_list_variants(const char *out, const struct result *like, struct string_list *folders);

/*
 * Reads up to `limit` complete results, and stops at a stranger to `plan_id`, if that is given. A
 * missing folder is an empty one. The caller frees the shelf, after a failure too.
 */
bool shelf_read(struct shelf *shelf, const char *out, const char *name, const char *plan_id,
		size_t limit, struct error *error);
/* Stores a checked result, and takes it over if that succeeds. */
bool shelf_add(struct shelf *shelf, struct result *result, struct error *error);
/* These go to a folder inside, where no comparison looks. Each says where, on standard error. */
void shelf_set_aside(const struct shelf *shelf, const struct result *result);
void shelf_keep_console(const struct shelf *shelf, const struct buffer *console);
void shelf_remove_if_empty(const struct shelf *shelf);
void shelf_free(struct shelf *shelf);

/* The one result that a guest's run left in `folder`, or NULL. */
struct result *store_fetch_result(const char *folder, struct error *error);
/* A field of the result's "plan" object, or NULL. */
json_t *plan_field(const struct result *result, const char *key);
