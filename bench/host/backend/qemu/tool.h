/* The host's programs that prepare a guest. */
#pragma once

#include "lib/base/error.h"

/*
 * Runs shell text, with the further arguments up to a NULL as $1, $2 and so on. A failure reads
 * "SUBJECT: " and what the programs said.
 */
bool tool_run(struct error *error, const char *subject, const char *script, ...)
	__attribute__((sentinel));
