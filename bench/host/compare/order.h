/* Whether two variants took turns, so that a drift of the host touched both alike. */
#pragma once

#include "host/compare/variant.h"

/* True if one plan booted both, or if their start times alternate. */
bool variants_are_interleaved(const struct compared_variant *base,
			      const struct compared_variant *other);
