/* The words of the command that init runs. */
#pragma once

#include <stddef.h>

/* Start from {0}. The words are borrowed, and a NULL follows them. */
struct command {
	char **words;
	size_t count;
};

void command_add(struct command *command, char *word);
/* Adds `/bin/guestbench run`. */
void command_add_suite(struct command *command);
