/* When a program that os_run has started must end early. The same on every system. */
#pragma once

#include "lib/os/process.h"

#define TICK_SECONDS 0.25

/* Both in os_seconds(), and both start at the program's start. */
struct process_watch {
	double started;
	double last_tick;
};

/* Calls on_tick when it is due. PROCESS_EXITED means that the program may run on to its exit. */
enum process_end process_watch_check(const struct process *process, struct process_watch *watch);
