#include "host/plan/hosted/cpus.h"

#include <errno.h>
#include <string.h>

#include "guest/system/procfs.h"
#include "lib/base/list.h"

static bool is_first_of_its_core(size_t cpu)
{
	AUTO_FREE char *path =
		xformat("/sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list", cpu);
	AUTO_FREE char *siblings = procfs_text(path);

	return !siblings || strtoul(siblings, NULL, 10) == cpu;
}

unsigned cpus_choose(unsigned count, cpu_set_t *chosen)
{
	cpu_set_t allowed;

	CPU_ZERO(chosen);
	if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
		return 0;
	for (int pass = 0; pass < 2; pass++)
		for (size_t cpu = 0; cpu < CPU_SETSIZE && (unsigned)CPU_COUNT(chosen) < count;
		     cpu++)
			if (CPU_ISSET(cpu, &allowed) && (pass || is_first_of_its_core(cpu)))
				CPU_SET(cpu, chosen);
	return (unsigned)CPU_COUNT(chosen);
}

char *cpus_as_list(const cpu_set_t *cpus)
{
	AUTO_LIST numbers = {0};

	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus))
			list_addf(&numbers, "%zu", cpu);
	return list_join(&numbers, ",");
}

/* A child inherits the CPUs of the thread that starts it. */
bool cpus_run(const struct process *process, unsigned count, struct process_outcome *outcome,
	      struct error *error)
{
	cpu_set_t before;
	cpu_set_t chosen;

	if (sched_getaffinity(0, sizeof(before), &before) != 0 || !cpus_choose(count, &chosen) ||
	    sched_setaffinity(0, sizeof(chosen), &chosen) != 0)
		return error_set(error, "cannot limit the guest to %u CPUs: %s", count,
				 strerror(errno));

	bool ran = os_run(process, outcome, error);

	sched_setaffinity(0, sizeof(before), &before);
	return ran;
}
