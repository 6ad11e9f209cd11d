#include "guest/workload/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/os/system.h"

#define SHORTEST_PAUSE_SECONDS 0.02
#define LONGEST_PAUSE_SECONDS 2.0
/* The pause after a look, in multiples of its CPU time: looking takes 0.5% of one CPU. */
#define PAUSE_PER_COST 200
#define KILL_PATIENCE_SECONDS 30

/* As proc(5) numbers them. */
enum stat_field {
	STAT_NAME = 2,
	STAT_PARENT = 4,
	STAT_RESIDENT_PAGES = 24,
};

struct sighting {
	pid_t pid;
	pid_t parent;
	long resident_pages;
	bool is_descendant;
};

/* Also orders sightings, which start with a pid. */
static int by_pid(const void *left, const void *right)
{
	return *(const pid_t *)left - *(const pid_t *)right;
}

static struct pid_list list_processes(void)
{
	struct pid_list list = {.items = xcalloc(1, sizeof(pid_t))};
	DIR *proc = opendir("/proc");
	size_t capacity = 1;
	uint64_t pid;

	if (!proc)
		return list;
	for (const struct dirent *entry; (entry = readdir(proc));) {
		if (!text_to_u64(entry->d_name, &pid))
			continue;
		if (list.count == capacity)
			list.items = xreallocarray(list.items, capacity *= 8, sizeof(pid_t));
		list.items[list.count++] = (pid_t)pid;
	}
	closedir(proc);
	qsort(list.items, list.count, sizeof(pid_t), by_pid);
	return list;
}

static bool sight(pid_t pid, struct sighting *sighting)
{
	char text[1024];

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);

	int fd = open(text, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	ssize_t length = read(fd, text, sizeof(text) - 1);

	close(fd);
	text[length > 0 ? length : 0] = '\0';
	*sighting = (struct sighting){.pid = pid};

	/* The name may hold spaces and brackets of its own. */
	const char *cursor = strrchr(text, ')');

	for (int field = STAT_NAME + 1; cursor && (cursor = strchr(cursor + 1, ' ')); field++) {
		if (field == STAT_PARENT)
			sighting->parent = (pid_t)strtol(cursor, NULL, 10);
		if (field == STAT_RESIDENT_PAGES) {
			sighting->resident_pages = strtol(cursor, NULL, 10);
			return true;
		}
	}
	return false;
}

static long pages_of_descendants(struct sighting *sightings, size_t count)
{
	pid_t self = getpid();
	long pages = 0;

	/* More than one pass finds anything only after pids have wrapped around. */
	for (bool found = true; found;) {
		found = false;
		for (struct sighting *one = sightings; one < sightings + count; one++) {
			const struct sighting *parent =
				bsearch(&one->parent, sightings, count, sizeof(*one), by_pid);

			if (one->is_descendant ||
			    !(one->parent == self || (parent && parent->is_descendant)))
				continue;
			one->is_descendant = found = true;
			pages += one->resident_pages;
		}
	}
	return pages;
}

static double own_cpu_seconds(void)
{
	struct timespec used = {0};

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

void memory_watch_start(struct memory_watch *watch)
{
	watch->strangers = list_processes();
	watch->next_look = os_seconds() + SHORTEST_PAUSE_SECONDS;
	watch->peak_bytes = 0;
}

void memory_watch_look(struct memory_watch *watch)
{
	double cpu_before = own_cpu_seconds();
	struct pid_list all = list_processes();
	AUTO_FREE struct sighting *sightings = xcalloc(all.count + 1, sizeof(*sightings));
	size_t count = 0;

	for (size_t i = 0; i < all.count; i++)
		if (!bsearch(&all.items[i], watch->strangers.items, watch->strangers.count,
			     sizeof(pid_t), by_pid))
			count += sight(all.items[i], &sightings[count]);
	free(all.items);

	double bytes = (double)pages_of_descendants(sightings, count) * getpagesize();
	double pause = PAUSE_PER_COST * (own_cpu_seconds() - cpu_before);

	if (bytes > watch->peak_bytes)
		watch->peak_bytes = bytes;
	if (pause < SHORTEST_PAUSE_SECONDS)
		pause = SHORTEST_PAUSE_SECONDS;
	if (pause > LONGEST_PAUSE_SECONDS)
		pause = LONGEST_PAUSE_SECONDS;
	watch->next_look = os_seconds() + pause;
}

bool tree_has_processes(void)
{
	pid_t reaped;

	while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
		;
	return reaped == 0;
}

/*
 * waitpid answers 0 only for a running child of ours, whose pid nobody else can get before we reap
 * it. So no stranger is hit, even if /proc belongs to another pid namespace.
 */
static void kill_children(pid_t group)
{
	struct pid_list all = list_processes();

	if (waitpid(-group, NULL, WNOHANG | __WALL) == 0)
		kill(-group, SIGKILL);
	for (size_t i = 0; i < all.count; i++)
		if (waitpid(all.items[i], NULL, WNOHANG | __WALL) == 0)
			kill(all.items[i], SIGKILL);
	free(all.items);
}

bool tree_kill(pid_t group)
{
	double give_up = os_seconds() + KILL_PATIENCE_SECONDS;

	/* Each generation becomes our children when the one before it has gone. */
	while (tree_has_processes()) {
		if (os_seconds() > give_up)
			return false;
		kill_children(group);
		os_sleep(0.002);
	}
	return true;
}
