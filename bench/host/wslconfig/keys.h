/* The keys of .wslconfig, and the values that WSL takes for each. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "lib/base/alloc.h"

/* The table of keys follows the source just after this release. */
#define WSL_KEYS_RELEASE "2.9.4"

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
/* The key that a slip of the fingers or another word for it stands for, or NULL. */
const struct config_key *config_key_near(const char *name);
/* The same among the keys of /etc/wsl.conf, and in this section if it has one. */
const struct config_key *wsl_conf_key_near(const char *section, const char *name);
const struct config_key *config_nearest(const struct config_key *table, size_t count,
					const char *name);
/* `words` is "a|b"; letter case does not count. */
bool config_is_one_of(const char *name, const char *words);
/* An older WSL had it. */
bool config_key_is_retired(const char *name);
/* The section as WSL's source spells it, or NULL if .wslconfig has no such one. */
const char *config_section_named(const char *name);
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
