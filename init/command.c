#include "command.h"

#include <stdlib.h>

#include "say.h"

void command_add(struct command *command, char *word)
{
	char **words = realloc(command->words, (command->count + 2) * sizeof(*words));

	/* A command that lacks a word must not run; a machine's init must not exit either. */
	if (!words) {
		say_failure("keep the argument", word);
		if (command->words)
			command->words[0] = NULL;
		return;
	}
	words[command->count++] = word;
	words[command->count] = NULL;
	command->words = words;
}

void command_add_suite(struct command *command)
{
	command_add(command, "/bin/guestbench");
	command_add(command, "run");
}
