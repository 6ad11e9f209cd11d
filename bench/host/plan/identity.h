/* What a variant's plan is known by: the content of its files and its settings, not their paths. */
#pragma once

#include "host/plan/backend.h"

#define IDENTITY_DIGITS 16

/*
 * An object with a short hash for each part: "image", "kernel", "cmdline" and so on. `hashes` is an
 * object that spares variants from reading one file twice. NULL if a file cannot be read.
 */
json_t *identity_parts(const struct boot_files *files, const struct variant *variant,
		       const char *backend, const char *engine, json_t *hashes,
		       struct error *error);
NEVER_NULL char *identity_of(const json_t *parts);
/* "kernel, cmdline": the names of the parts that differ. */
NEVER_NULL char *identity_differences(json_t *left, json_t *right);
