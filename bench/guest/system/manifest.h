/* The list of an image's files, as scripts/write-manifest.sh prints it. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"

#define MANIFEST_PATH "/etc/guestbench/manifest"
#define MANIFEST_SIZE_LIMIT (32U << 20)

enum manifest_kind {
	MANIFEST_FILE,
	MANIFEST_LINK,
};

struct manifest_entry {
	enum manifest_kind kind;
	const char *path;
	const char *content; /* a file's SHA-256, or a link's target */
	uint64_t size;	     /* of a file */
};

/* Start from {0}. */
struct manifest {
	const char *name;
	const char *version;
	struct manifest_entry *entries;
	size_t entry_count;
};

/* Cuts up `text`, and points into it. */
bool manifest_parse(char *text, struct manifest *manifest, struct error *error);
void manifest_free(struct manifest *manifest);

#define AUTO_MANIFEST __attribute__((cleanup(manifest_free))) struct manifest
