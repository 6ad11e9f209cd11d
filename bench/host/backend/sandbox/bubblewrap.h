/* The namespaces of the sandbox, which bubblewrap makes. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/list.h"

struct bubblewrap {
	char *root;
	bool user_namespace;
};

/* Finds a way that works for this user, or says how to go on. */
bool bubblewrap_try(struct bubblewrap *bubblewrap, struct error *error);
/* All of the command but further binds and the program. */
void bubblewrap_add_command(const struct bubblewrap *bubblewrap, struct string_list *words);
