/* What wsl.exe prints, in any display language. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "lib/base/alloc.h"

/* UTF-8 with LF, from a pipe that may carry wsl.exe's UTF-16 and the guest's UTF-8 by turns. */
NEVER_NULL char *wsl_decode(const void *bytes, size_t length);

/* The lines of `wsl --version`, in their order. */
enum wsl_component {
	COMPONENT_WSL,
	COMPONENT_KERNEL,
	COMPONENT_WSLG,
	COMPONENT_MSRDC,
	COMPONENT_DIRECT3D,
	COMPONENT_DXCORE,
	COMPONENT_WINDOWS,
	COMPONENT_COUNT,
};

struct wsl_versions {
	char of[COMPONENT_COUNT][64];
};

/* False, with every version empty, unless the text has all the lines. */
bool wsl_parse_versions(const char *text, struct wsl_versions *versions);

struct distribution {
	char *name;
	char *state; /* Stopped, Running, Installing, Uninstalling, Converting or Exporting */
	unsigned version;
	bool is_default;
};

struct distributions {
	struct distribution *items;
	size_t count;
};

/* Reads `wsl --list --verbose`. */
struct distributions wsl_parse_distributions(const char *text);
/* Letter case does not count, as in WSL. */
const struct distribution *distributions_find(const struct distributions *all, const char *name);
void distributions_free(struct distributions *all);

#define AUTO_DISTRIBUTIONS __attribute__((cleanup(distributions_free))) struct distributions
