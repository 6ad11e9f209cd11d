/* The folders that file cases and workloads are measured in. */
#pragma once

#include "guest/harness/scratch.h"
#include "lib/result/result.h"
#include "lib/request/request.h"
#include "guest/system/mounts.h"

struct folder {
	char *label;
	char *path;
	/* Named with --dir, so a fault in it is the user's to mend, and not a skip. */
	bool given;
	bool in_memory;
	/* Why nothing can be measured here, or NULL. */
	char *problem;
	/* It worked at first, and then stopped answering. */
	bool lost;
	struct scratch scratch;
};

struct folders {
	struct folder *items;
	size_t count;
	struct mounts mounts;
};

/*
 * Lists tmpfs, root, host and the request's own; touches none. `host_path` and `host_problem` say
 * what the platform has for a host folder; with neither there is none, unless the request gives it.
 */
struct folders folders_list(const struct request *request, const char *host_path,
			    const char *host_problem);
/* Makes the scratch folder once, and records the folder's facts. False if it has a problem. */
bool folder_open(const struct folders *folders, struct folder *folder, double deadline_seconds,
		 struct result *result);
/* After a case ran out of time here: marks the folder as lost if it does not answer either. */
void folder_check(struct folder *folder, double deadline_seconds);
void folders_close(struct folders *folders, double deadline_seconds, struct result *result);
