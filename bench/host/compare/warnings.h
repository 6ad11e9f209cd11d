/* The reasons to doubt a comparison. */
#pragma once

#include "host/compare/comparison.h"

void warnings_gather(const struct comparison *comparison, struct string_list *warnings);
/* Those that concern one variant alone, without what its results warned of. */
void warnings_of_variant(const struct compared_variant *variant, struct string_list *warnings);
/* What the results themselves warned of, once for each kind. */
void warnings_of_results(const struct compared_variant *variants, size_t count,
			 struct string_list *warnings);
