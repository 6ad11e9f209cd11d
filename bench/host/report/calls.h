/* Where a workload's time went: its split into user, system and wait, and its system calls. */
#pragma once

#include <jansson.h>

#include "host/report/page.h"

/* One result, or one variant of a comparison. */
struct traced_variant {
	const char *name; /* NULL for a single result */
	json_t *traces;	  /* from traces_add */
	/* The value of the named metric, or NAN. */
	double (*value)(const struct traced_variant *variant, const char *metric);
	const void *context;
};

/* Sets each other directory against the workload's first. With one directory, lists its calls. */
void calls_between_dirs(const struct page *page, const struct traced_variant *variant);
void calls_between_variants(const struct page *page, const struct traced_variant *base,
			    const struct traced_variant *other, const char *workload,
			    const char *dir);
