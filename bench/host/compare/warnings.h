/* The reasons to doubt a comparison. */
#pragma once

#include "host/compare/comparison.h"

void warnings_gather(const struct comparison *comparison, struct string_list *warnings);
/* Those that concern one side alone, without what its results warned of. */
void warnings_of_side(const struct compared_side *side, struct string_list *warnings);
/* What the results themselves warned of, once for each kind. */
void warnings_of_results(const struct compared_side *sides, size_t count,
			 struct string_list *warnings);
