/* Which of the host's CPUs a guest gets. */
#pragma once

#include <sched.h>

#include "lib/os/process.h"

/*
 * Up to `count` of those that we may use, the same ones at each launch, on different cores where
 * there are enough. Returns how many it found.
 */
unsigned cpus_choose(unsigned count, cpu_set_t *chosen);
/* "0,2". */
NEVER_NULL char *cpus_as_list(const cpu_set_t *cpus);
/* os_run, on the CPUs that cpus_choose gives. */
bool cpus_run(const struct process *process, unsigned count, struct process_outcome *outcome,
	      struct error *error);
