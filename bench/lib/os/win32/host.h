/* Facts about the Windows machine, none of which needs an administrator. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct host_process {
	uint64_t id;
	uint64_t parent_id;
	int64_t started;
	uint64_t resident_bytes;
	char *name;
};

struct host_processes {
	struct host_process *items;
	size_t count;
};

/* Empty if Windows will not say. */
struct host_processes host_processes(void);
const struct host_process *host_find_process(const struct host_processes *all, uint64_t id);
void host_processes_free(struct host_processes *all);

#define AUTO_PROCESSES __attribute__((cleanup(host_processes_free))) struct host_processes

/* True if a living ancestor of this process has that file name. */
bool host_has_ancestor(const char *name);
/* "mains", "battery", or NULL if unknown. */
const char *host_power_source(void);
void host_keep_awake(bool awake);
void host_discard_typed_input(void);
