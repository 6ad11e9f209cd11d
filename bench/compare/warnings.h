/* The reasons to doubt a comparison. */
#pragma once

#include "compare/comparison.h"

void warnings_gather(const struct comparison *comparison, struct string_list *warnings);
/* Those that concern one side alone, without what its results warned of. */
void warnings_of_side(const struct compared_side *side, struct string_list *warnings);
