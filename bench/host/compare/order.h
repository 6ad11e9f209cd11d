/* Whether two sides took turns, so that a drift of the host touched both alike. */
#pragma once

#include "host/compare/side.h"

/* True if one plan booted both, or if their start times alternate. */
bool sides_are_interleaved(const struct compared_side *base, const struct compared_side *other);
