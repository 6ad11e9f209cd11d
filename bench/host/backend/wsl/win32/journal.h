/* What is to be undone. Each entry reaches the disk before the change that it describes. */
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
