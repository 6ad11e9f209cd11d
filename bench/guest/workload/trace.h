/* Counts and times system calls across processes and threads, as `strace -f -c -w` does. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Its counts are in memory that forked processes share. */
struct trace;

/* NULL on failure, with errno set. */
struct trace *trace_new(void);
/*
 * Forks, and returns true in the child, whose calls are counted from its next execve on. The
 * caller stays behind as the tracer and exits with the child's status. False, with errno set, if
 * tracing is refused.
 */
bool trace_continue_as_tracee(struct trace *trace);
/* [{"name", "count", "errors", "seconds"}], the most time first. */
json_t *trace_calls(const struct trace *trace);
void trace_free(struct trace *trace);
