/* The state that the parts of the wsl back end share. */
#pragma once

#include "host/backend/wsl/win32/guard.h"
#include "host/backend/wsl/win32/setup.h"

struct session {
	const struct plan *plan;
	struct guard guard;
	struct wsl_versions versions;
	char *engine;
	char *staging;
	char *image; /* the copy */
	/* One for each of the plan's variants. */
	struct setup *setups;
	/* Our imports for WSL1 and WSL2, each made when it is first needed. */
	char *distributions[2];
	struct string_list boot_ids;
};

static inline struct setup *setup_of(const struct session *session, const struct variant *variant)
{
	return &session->setups[variant - session->plan->variants];
}

/* one_boot.c */
enum boot_end session_boot(void *opened, struct boot *boot);
/* dry_run.c */
void session_describe(void *opened);
