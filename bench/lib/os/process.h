/* Runs another program to its end. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/error.h"
#include "lib/base/list.h"

enum process_end {
	PROCESS_EXITED,
	PROCESS_TIMED_OUT,
	PROCESS_INTERRUPTED, /* os_interruption() is set */
	PROCESS_STOPPED,     /* on_tick asked for it */
};

enum process_stream {
	STREAM_OUTPUT,
	STREAM_ERRORS,
};

struct process {
	/* Ends with NULL. The program is looked up in PATH. Its input is empty. */
	char *const *arguments;
	/* Windows only: the exact command line, for a program with quoting rules of its own. */
	const char *command_line;
	/* The child writes to our own standard error, and `errors` stays empty. */
	bool share_errors;
	/* Runs even after a request to stop: for clean-up. */
	bool uninterruptible;
	/* 0 for no deadline. */
	double deadline_seconds;
	/* When it must end early, how long it has between SIGTERM and SIGKILL. */
	double grace_seconds;
	/* Optional: sees output as it comes. */
	void (*on_output)(void *context, enum process_stream stream, const char *bytes,
			  size_t length);
	/* Optional: called about four times a second; false stops the program. */
	bool (*on_tick)(void *context);
	/* Optional: asks the program to end early, in place of SIGTERM. False if it cannot. */
	bool (*ask_to_stop)(void *context);
	void *context;
};

/* Each buffer keeps the first PROCESS_OUTPUT_LIMIT bytes. */
#define PROCESS_OUTPUT_LIMIT (32U << 20)

struct process_outcome {
	enum process_end end;
	int status; /* 128 + n after signal n */
	double seconds;
	struct buffer output;
	struct buffer errors;
};

/* False only if the program could not start. It does not outlive us, even if we are killed. */
bool os_run(const struct process *process, struct process_outcome *outcome, struct error *error);

static inline void process_outcome_free(struct process_outcome *outcome)
{
	buffer_free(&outcome->output);
	buffer_free(&outcome->errors);
}

#define AUTO_OUTCOME __attribute__((cleanup(process_outcome_free))) struct process_outcome

/*
 * Runs a tool, such as tar, that must succeed. If it fails, the error is what it said. `output` may
 * be NULL; else the caller frees it.
 */
bool tool_call_words(const struct string_list *words, bool uninterruptible, char **output,
		     struct error *error);
bool tool_call(char **output, struct error *error, const char *program, ...)
	__attribute__((sentinel));
/* Shell text, with the further arguments as $1, $2 and so on. A failure starts "SUBJECT: ". */
bool tool_script(struct error *error, const char *subject, const char *script, ...)
	__attribute__((sentinel));

/* For each system's os_run: when a program must end early. */

#define TICK_SECONDS 0.25

/* Both in os_seconds(), and both start at the program's start. */
struct process_watch {
	double started;
	double last_tick;
};

/* Calls on_tick when it is due. PROCESS_EXITED means that the program may run on to its exit. */
enum process_end process_watch_check(const struct process *process, struct process_watch *watch);
