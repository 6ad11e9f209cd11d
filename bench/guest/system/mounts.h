/* The table of mounts, as /proc/mounts gives it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "lib/base/alloc.h"

struct mount {
	char *source;
	char *point;
	char *type;
	char *options;
};

struct mounts {
	struct mount *items;
	size_t count;
};

/* Lines that are not mounts are passed over. */
struct mounts mounts_parse(const char *text);
/* Empty if there is no /proc. */
struct mounts mounts_read(void);
void mounts_free(struct mounts *mounts);

/* The mount that holds an absolute, resolved path, or NULL. */
const struct mount *mounts_find(const struct mounts *mounts, const char *path);
/* A copy of the value of `key=`, or NULL. */
char *mount_option(const struct mount *mount, const char *key);
/* The options without those that name a user or a server, or that change with every mount. */
NEVER_NULL char *mount_lasting_options(const struct mount *mount);

#define AUTO_MOUNTS __attribute__((cleanup(mounts_free))) struct mounts
