/* What differs between the environments of the sides. */
#pragma once

#include "host/compare/side.h"

/* Adds the keys in which any side differs from the first, sorted. */
void facts_that_differ(const struct compared_side *sides, size_t count, struct string_list *keys);
/* Adds a line for each of image, profile and architecture that is not the same in all results. */
void facts_mismatched(const struct compared_side *sides, size_t count, struct string_list *lines);
/* Adds what was changed between two sides, in words, leaving out mere consequences. */
void facts_changed(const struct compared_side *base, const struct compared_side *other,
		   struct string_list *things);
/* Adds what a side mixes: machines, kernels and the like. */
void facts_mixed(const struct compared_side *side, struct string_list *lines);
