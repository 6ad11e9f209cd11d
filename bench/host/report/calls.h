/* Where a workload's time went: its split into user, system and wait, and its system calls. */
#pragma once

#include <jansson.h>

#include "host/report/page.h"

/* One result, or one side of a comparison. */
struct traced_side {
	const char *name; /* NULL for a single result */
	json_t *traces;	  /* from traces_add */
	/* The value of the named metric, or NAN. */
	double (*value)(const struct traced_side *side, const char *metric);
	const void *context;
};

/* Sets each other directory against the workload's first. With one directory, lists its calls. */
void calls_between_dirs(const struct page *page, const struct traced_side *side);
void calls_between_sides(const struct page *page, const struct traced_side *base,
			 const struct traced_side *other, const char *workload, const char *dir);
