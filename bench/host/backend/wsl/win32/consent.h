/* A shutdown stops the user's other distributions, so each needs the user's word first. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/list.h"

struct consent {
	bool always; /* --yes */
	bool refused;
	/* Those that the next shutdown may stop. One that starts again is asked about again. */
	struct string_list given_for;
};

/* Adds the distributions that are not stopped and not among `own`. */
bool list_other_running(const struct string_list *own, struct string_list *running,
			struct error *error);
/* Looks, and asks if need be. True if a shutdown may follow; `running` gets what it would stop. */
bool consent_obtain(struct consent *consent, const struct string_list *own,
		    struct string_list *running, struct error *error);
