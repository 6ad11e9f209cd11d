/* A folder that file cases and workloads are measured in. */
#pragma once

struct folder {
	char *label;
	char *path;
	/* This run's own folder inside `path`, removed when the run ends; NULL if none could be
	 * made. */
	char *scratch;
	/* Why there is none: the reason to skip with. */
	char *problem;
};
