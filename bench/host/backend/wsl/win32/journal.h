/*
 * What is to be undone. Each entry reaches the disk before the change that it describes.
 *
 * The most urgent entry is the user's .wslconfig. It is renamed and never rewritten, so its bytes,
 * dates and rights survive, and a link stays a link.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/list.h"

struct journal {
	char *path;
	/* The hash of the .wslconfig that guestbench puts in place; "" while there is none. */
	struct hash own_config;
	bool user_had_config;
	/* A VM may be running with guestbench's kernel or settings. */
	bool vm_is_altered;
	struct string_list distributions;
	char *staging; /* or NULL */
};

/* Reads `journal->path`. A missing file is an empty journal. */
bool journal_load(struct journal *journal, struct error *error);
/* An empty journal is stored as no file. */
bool journal_save(const struct journal *journal, struct error *error);
void journal_forget_distribution(struct journal *journal, const char *name);
void journal_free(struct journal *journal);

/* Every staging directory's name starts with this. */
#define STAGING_NAME "guestbench-staging"
/* guestbench's own files beside .wslconfig all go on from this. */
#define OWN_FILE_SUFFIX ".guestbench-"

/* `path` is that of .wslconfig. After a failure, call config_put_back too. */
bool config_swap_in(const char *path, const char *text, struct journal *journal,
		    struct error *error);
bool config_is_swapped(const char *path, const struct journal *journal);
/* Right at whatever point config_swap_in, or an earlier call of this, was cut off. */
bool config_put_back(const char *path, struct journal *journal, struct error *error);
