/* Counts and times system calls across processes and threads, as `strace -f -c -w` does. */
#pragma once

#include "guest/harness/job.h"

/* Runs the job once more, and adds its calls to the result's "traces", or else a warning. */
void trace_job(struct job *job);
