/*
 * A git history to bisect. The user's repository is only read: commits are built in a clone under
 * --out, and each kernel is kept there, since a second build would give other bytes.
 */
#pragma once

#include "host/plan/bisect.h"

struct git_history {
	const char *dir;
	const char *build;
	const char *out;
	/* Where the build leaves them, from the clone's top. Either may be NULL. */
	const char *kernel;
	const char *modules;
	/* Gives a variant with the common options, in the plan's next place. */
	struct variant *(*new_variant)(void *context, const char *name);
	void *context;

	struct string_list texts; /* that the variants point to */
};

/* Each variant is named by the first 12 digits of its commit. */
struct history git_history_of(struct git_history *git);
/* One line about a revision, in a format of `git log`. The caller frees it; NULL on failure. */
char *git_describe(const struct git_history *git, const char *revision, const char *format,
		   struct error *error);
/* The name of its variant. The caller frees it; NULL on failure. */
char *git_name(const struct git_history *git, const char *revision, struct error *error);
/* Builds the commit unless its kernel is kept, and fills the plan's next variant. */
bool git_make_variant(struct git_history *git, const char *name, struct error *error);
