/* One run of a shell script, with all the processes that it starts. */
#pragma once

#include "guest/workload/trace.h"
#include "lib/base/error.h"

struct job {
	const char *script;
	/* In place of a script: works on the directory, which need not exist. */
	bool (*chore)(const char *dir, struct error *error);
	const char *dir;
	char *const *environment;
	double deadline_seconds;
	/* Optional: runs the script under the tracer, which fills this. */
	struct trace *trace;
};

struct job_usage {
	double wall_seconds;
	double user_seconds;
	double system_seconds;
	double peak_bytes;
	double faults;
	double context_switches;
	/* Some processes outlived the shell, and were killed. */
	bool left_processes;
};

/*
 * False unless the script ends with status 0 in time; the error, such as "exited with status 2",
 * then includes the end of its output. No process of the job is left, even if we are killed.
 */
bool job_run(const struct job *job, struct job_usage *usage, struct error *error);
