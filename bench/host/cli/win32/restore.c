#include "host/backend/wsl/win32/guard.h"
#include "host/backend/wsl/win32/places.h"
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

static int run_restore(struct arguments *arguments)
{
	struct error error;
	bool yes = false;

	while (arguments_remain(arguments)) {
		if (!take_flag(arguments, "--yes"))
			reject_argument(arguments);
		yes = true;
	}
	if (!places_check_launch(&error)) {
		log_error("%s", error.message);
		return EXIT_BAD_INPUT;
	}
	os_catch_interruptions();
	return repair(yes);
}

COMMAND(.name = "restore", .summary = "Undo what a killed `boot` left behind", .rank = 90,
	.run = run_restore,
	.help = "usage: guestbench restore [--yes]\n\n"
		"After a kill or a power cut: puts your .wslconfig back, shuts down a VM that may\n"
		"have the test's settings, and removes guestbench's distributions and copies.\n"
		"The next `guestbench boot` does the same.\n\n"
		"  --yes  stop other running distributions without asking\n")
