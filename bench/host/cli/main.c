#include <stdio.h>

#include "build_config.h"
#include "host/cli/command.h"
#include "lib/base/text.h"
#include "lib/os/log.h"
#include "lib/os/system.h"

static void print_help(FILE *stream)
{
	fputs("usage: guestbench COMMAND [OPTION]...\n\n"
	      "Measures the kernel under a fixed userland, and says which differences are "
	      "real.\n\n",
	      stream);
	for (const struct command *command = command_table(); command; command = command->next)
		fprintf(stream, "  %-9s %s\n", command->name, command->summary);
	fputs("\n`guestbench COMMAND --help` gives a command's options; --version gives the "
	      "version.\n",
	      stream);
}

static int dispatch(char **argv)
{
	const char *name = argv[1];

	if (text_equal(name, "--help") || text_equal(name, "-h") || text_equal(name, "help")) {
		print_help(stdout);
		return EXIT_DONE;
	}
	if (text_equal(name, "--version")) {
		puts("guestbench " GUESTBENCH_VERSION);
		return EXIT_DONE;
	}
	for (const struct command *command = command_table(); command; command = command->next) {
		struct arguments arguments = {
			.command = name, .help = command->help, .all = argv, .next = argv + 2};

		if (text_equal(name, command->name))
			return command->run(&arguments);
	}
	log_error("unknown command: %s\nSee `guestbench --help`.", name);
	return EXIT_BAD_INPUT;
}

int main(int argc, char **argv)
{
	os_start(&argc, &argv);
	if (argc < 2) {
		print_help(stderr);
		return EXIT_BAD_INPUT;
	}

	int status = dispatch(argv);

	if (fflush(stdout) != 0 || ferror(stdout)) {
		log_error("standard output is closed or full, so some output was lost");
		return status == EXIT_DONE ? EXIT_FAILED : status;
	}
	return status;
}
