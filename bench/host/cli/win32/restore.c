#include "host/backend/wsl/win32/guard.h"
#include "host/cli/command.h"
#include "lib/os/log.h"
#include "lib/os/system.h"

static int repair(bool yes)
{
	struct guard guard = {0};
	struct error error;
	bool opened = guard_open(&guard, yes, &error);
	bool was_needed = opened && guard_finds_traces(&guard);
	bool repaired = opened && guard_lock_and_repair(&guard, &error);

	guard_close(&guard);
	if (!repaired) {
		log_error("%s", error.message);
		return EXIT_FAILED;
	}
	log_note(was_needed ? "Your .wslconfig and WSL are as they were." : "Nothing to restore.");
	return EXIT_DONE;
}

struct options {
	bool yes;
};

static int run_restore(struct arguments *arguments)
{
	struct options options = {0};
	struct error error;

	arguments_read(arguments, (void *[]){&options});
	if (!guard_check_launcher(&error))
		return bad_input(&error);
	os_catch_interruptions();
	return repair(options.yes);
}

static const struct option rows[] = {
	{"--yes", .help = "stop other running distributions without asking",
	 INTO(struct options, yes)},
	{0},
};
static const struct option_group restore_options = {.rows = rows};

COMMAND(.name = "restore", .summary = "Undo what a killed `boot` left behind", .rank = 90,
	.run = run_restore, .usage = "[--yes]", .groups = {&restore_options},
	.examples = "restore --yes",
	.about = "After a kill or a power cut: puts your .wslconfig back, shuts down a VM that may "
		 "have the test's settings, and removes guestbench's distributions and copies. The "
		 "next `guestbench boot` does the same.")
