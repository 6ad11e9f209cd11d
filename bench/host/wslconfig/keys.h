/* The keys of .wslconfig, and the values that WSL takes for each. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "lib/base/alloc.h"

enum config_type {
	CONFIG_FLAG,
	CONFIG_INTEGER,
	CONFIG_SIZE,
	CONFIG_CHOICE,
	CONFIG_TEXT,
	CONFIG_PATH,
	CONFIG_MAC_ADDRESS,
	CONFIG_IP_ADDRESS,
	CONFIG_PORTS,
};

struct config_key {
	const char *section;
	const char *name;
	enum config_type type;
	const char *choices; /* "a|b", in lower case */
};

/* Any letter case, and any section: no name is in two. NULL if there is none. */
const struct config_key *config_key_named(const char *name);
/* A key whose name is a slip of the fingers away, or NULL. */
const struct config_key *config_key_near(const char *name);
bool config_key_is_read_in(const struct config_key *key, const char *section);
/* "wsl2.memory". */
NEVER_NULL char *config_key_full_name(const struct config_key *key);

/* The value that WSL takes, or NULL if it drops the text. */
json_t *config_key_value(const struct config_key *key, const char *text);
/* For a dropped text: the kind of problem, and a phrase for what is wanted. */
const char *config_key_problem_kind(const struct config_key *key);
const char *config_key_wants(const struct config_key *key);

/* Something amiss with a value that WSL takes in silence. */
struct config_mistake {
	const char *kind;
	const char *reason; /* follows the key's name in a sentence */
};

/* `value` is what config_key_value made of `text`. NULL if nothing is amiss. */
const struct config_mistake *config_key_mistake(const struct config_key *key, const char *text,
						const json_t *value);
extern const struct config_mistake config_non_ascii;
