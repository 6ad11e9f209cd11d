/* Values that WSL takes in silence, and that cannot be meant. */
#pragma once

#include "host/wslconfig/keys.h"

struct config_doubt {
	const char *kind;
	const char *reason; /* follows the key's name in a sentence */
};

/* `value` is what config_key_value made of `text`. NULL if nothing is amiss. */
const struct config_doubt *config_doubt_value(const struct config_key *key, const char *text,
					      const json_t *value);
extern const struct config_doubt config_doubt_non_ascii;
