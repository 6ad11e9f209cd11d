/* A variant, joined with what its plan is known by and with the directory of its results. */
#pragma once

#include "host/plan/backend.h"
#include "host/plan/store.h"

struct side {
	const struct variant *variant;
	char *name; /* the variant's, unless it is unnamed and another plan has that directory */
	json_t *parts;
	char *plan_id;
	struct shelf shelf;
};

/* Fills one side for each variant, and refuses a directory that holds another plan. Changes
 * nothing.
 */
bool sides_read(struct side *sides, const struct plan *plan, const struct backend *backend,
		void *session, struct error *error);
void sides_free(struct side *sides, size_t count);
