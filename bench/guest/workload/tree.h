/* The descendants of the calling process, which has made itself their subreaper. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct pid_list {
	pid_t *items;
	size_t count;
};

/* The kernel keeps a peak for each process but none for a tree, so this looks now and then. */
struct memory_watch {
	/* The processes from before the start, sorted: they need no look. */
	struct pid_list strangers;
	/* When the next look is due, by os_seconds(). */
	double next_look;
	/* The largest sum of resident sets so far. */
	double peak_bytes;
};

/* Call it before the first descendant starts. Its memory is held until the process ends. */
void memory_watch_start(struct memory_watch *watch);
void memory_watch_look(struct memory_watch *watch);

/* Reaps the children that have ended; true if others remain. */
bool tree_has_processes(void);
/* Kills and reaps every descendant, process group `group` first. False if one stays. */
bool tree_kill(pid_t group);
