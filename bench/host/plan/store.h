/* The --out directory: a directory for each variant, which holds only checked results of one plan.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/os/file.h"
#include "lib/result/result.h"

/* What a variant's directory holds. */
struct shelf {
	char *dir;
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
/* Makes the directory, unless its name differs only in letter case from another's. */
bool store_make_dir(const char *out, const char *name, struct error *error);
/* The directories in `out` that hold results of named variants, the one booted first at the front.
 */
void store_list_variants(const char *out, const struct result *like, struct string_list *dirs);

/*
 * Reads up to `limit` complete results, and stops at a stranger to `plan_id`, if that is given. A
 * missing directory is an empty one. The caller frees the shelf, after a failure too.
 */
bool shelf_read(struct shelf *shelf, const char *out, const char *name, const char *plan_id,
		size_t limit, struct error *error);
/* Stores a checked result, and takes it over if that succeeds. */
bool shelf_add(struct shelf *shelf, struct result *result, struct error *error);
/* These go to a directory inside, where no comparison looks. Each says where, on standard error. */
void shelf_set_aside(const struct shelf *shelf, const struct result *result);
void shelf_keep_console(const struct shelf *shelf, const struct buffer *console);
void shelf_remove_if_empty(const struct shelf *shelf);
void shelf_free(struct shelf *shelf);

/* The one result that a guest's run left in `dir`, or NULL. */
struct result *store_fetch_result(const char *dir, struct error *error);
/* A field of the result's "plan" object, or NULL. */
json_t *plan_field(const struct result *result, const char *key);
