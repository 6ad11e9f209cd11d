#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What init runs. Start from {0}. The words are borrowed, and a NULL follows them. */
struct command {
	char **words;
	size_t count;
};

void command_add(struct command *command, char *word);
/* Adds `/bin/guestbench run`. */
void command_add_suite(struct command *command);

/* Joins its arguments, up to a NULL, into a line on standard error. No stdio, to stay small. */
void say(const char *first, ...) __attribute__((sentinel));
/* "cannot ACTION SUBJECT: " and errno's text. */
void say_failure(const char *action, const char *subject);

/* Returns the child's code, 128 + its signal, 127 if it is missing, or 126 if it cannot run. */
int supervise(char *const *command);

/* True only as PID 1 of a kernel that was booted with guestbench=machine. */
bool machine_is_ours(void);
_Noreturn void machine_run(void);
/* Each volume that mounts adds its own arguments to the command. */
void volumes_mount(struct command *command);

/* Reads up to `size` - 1 bytes and adds a NUL. Returns the length: 0 if the file is missing. */
size_t read_file(const char *path, char *text, size_t size);
/* Splits a line at a separator, in place. Returns how many of the `limit` words were set. */
size_t split_words(char *line, const char *separator, char **words, size_t limit);
int64_t now_ms(void);
/* One short sleep of a polling loop. */
void pause_briefly(void);
