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
};

struct wslconfig {
	/*
	 * By "wsl2.memory" and so on, spelled as in WSL's source whatever the file's letter case or
	 * section alias. Sizes are bytes, and choices are in lower case.
	 */
	json_t *settings;
	struct wslconfig_problem *problems;
	size_t problem_count;
};

/* Takes the file's own bytes: its encoding is one of the things that WSL can misread. */
void wslconfig_parse(const void *bytes, size_t length, struct wslconfig *config);
void wslconfig_free(struct wslconfig *config);

/* NULL, 0 and `otherwise` where the file does not set the key. */
const char *wslconfig_text(const struct wslconfig *config, const char *key);
long long wslconfig_number(const struct wslconfig *config, const char *key);
bool wslconfig_flag(const struct wslconfig *config, const char *key, bool otherwise);

#define AUTO_WSLCONFIG __attribute__((cleanup(wslconfig_free))) struct wslconfig
