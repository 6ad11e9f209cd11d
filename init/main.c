/* Chooses what to supervise, and whether the machine is ours. docs/init.md describes the modes. */
#include <string.h>

#include "command.h"
#include "lib/message.h"
#include "machine.h"
#include "supervise.h"

int main(int argc, char **argv)
{
	static struct command command;

	if (machine_is_ours())
		machine_run();

	if (argc > 1 && strcmp(argv[1], "-c") == 0)
		command_add(&command, "/bin/sh");
	else if (argc <= 1 || argv[1][0] == '-')
		command_add_suite(&command);
	for (int i = 1; i < argc; i++)
		command_add(&command, argv[i]);
	message_send(MESSAGE_STARTED, 0, NULL);

	int status = supervise(command.words);

	message_send(MESSAGE_STATUS, (unsigned)status, NULL);
	return status;
}
