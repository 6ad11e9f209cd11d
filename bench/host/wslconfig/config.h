/* Reads a .wslconfig as WSL does, and says what WSL would drop or misread. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#define WSLCONFIG_BYTE_LIMIT (256U << 10)

struct wslconfig_problem {
	unsigned line;
	const char *kind;
	char *message;
	char *text; /* the line as it stands */
	char *fix;  /* what to write in its place, or NULL if only the user can know */
	/* False if WSL takes the line in silence, though it cannot be meant. */
	bool wsl_warns;
	/* The line may well be right: its key is newer than our table, or it depends on the host.
	 */
	bool is_warning;
};

struct wslconfig {
	/*
	 * By "wsl2.memory" and so on, spelled as in WSL's source whatever the file's letter case or
	 * section alias. Sizes are bytes, and choices are in lower case.
	 */
	json_t *settings;
	/* By the same keys: the number and text of the line that decides each, even with a bad
	 * value. */
	json_t *lines;
	struct wslconfig_problem *problems;
	size_t problem_count;
};

/* Takes the file's own bytes: its encoding is one of the things that WSL can misread. */
void wslconfig_parse(const void *bytes, size_t length, struct wslconfig *config);
/* Adds what WSL overrides, ignores or refuses because of other settings or of the host. */
void wslconfig_advise(struct wslconfig *config);
/* The same as wslconfig_parse, for /etc/wsl.conf. */
void wsl_conf_parse(const char *bytes, size_t length, struct wslconfig *config);
void wslconfig_free(struct wslconfig *config);

/* Takes over the message. */
struct wslconfig_problem *wslconfig_add_problem(struct wslconfig *config, unsigned line,
						const char *text, const char *kind, char *message);
void wslconfig_note_newer_key(struct wslconfig *config, unsigned line, const char *text,
			      const char *name);
/* Notes that this line decides the key, and returns 0; or the number of the line that did before.
 */
unsigned wslconfig_claim_key(struct wslconfig *config, const char *key, unsigned line,
			     const char *text);
/* 0 if no line sets the key. */
unsigned wslconfig_line(const struct wslconfig *config, const char *key);
const char *wslconfig_line_text(const struct wslconfig *config, const char *key);
/* Makes the fix a comment of the line. */
void wslconfig_comment_out(struct wslconfig_problem *problem);

/* NULL, 0 and `otherwise` where the file does not set the key. */
const char *wslconfig_text(const struct wslconfig *config, const char *key);
long long wslconfig_number(const struct wslconfig *config, const char *key);
bool wslconfig_flag(const struct wslconfig *config, const char *key, bool otherwise);

#define AUTO_WSLCONFIG __attribute__((cleanup(wslconfig_free))) struct wslconfig
