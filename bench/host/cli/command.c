#include "host/cli/command.h"

static struct command *first;

void command_register(struct command *command)
{
	struct command **link = &first;

	while (*link && (*link)->rank <= command->rank)
		link = &(*link)->next;
	command->next = *link;
	*link = command;
}

const struct command *command_table(void)
{
	return first;
}
