/*
 * The table of commands. A command enters it by being linked, so guestbench and guestbench.exe
 * differ only in their lists of files.
 */
#pragma once

#include "host/cli/arguments.h"

/* After signal n the status is 128 + n. Never 67 or 87, which wsl.exe rewrites. */
enum exit_status {
	EXIT_DONE = 0,
	EXIT_FAILED = 1,
	EXIT_BAD_INPUT = 2,
	EXIT_REGRESSION = 3,
	EXIT_SIGNAL_BASE = 128,
};

struct command {
	const char *name;
	const char *summary;
	/* All that `guestbench NAME --help` prints, starting with "usage: ". */
	const char *help;
	int (*run)(struct arguments *arguments);
	/* Lower ranks come first in --help. */
	int rank;
	struct command *next;
};

void command_register(struct command *command);
/* The first of the list, in the order of rank. */
const struct command *command_table(void);

#define COMMAND(...)                                                                               \
	__attribute__((constructor)) static void register_this_command(void)                       \
	{                                                                                          \
		static struct command command = {__VA_ARGS__};                                     \
		command_register(&command);                                                        \
	}
