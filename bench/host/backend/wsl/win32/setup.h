/* All that a variant needs for its boots, worked out before anything changes. */
#pragma once

#include "host/backend/wsl/proof.h"
#include "host/plan/backend.h"

struct setup {
	const struct variant *variant;
	/* Where the copies go; NULL if the variant has none. */
	char *kernel;
	char *modules;
	char *config_text; /* NULL for WSL1 */
	struct kernel_banner banner;
	struct wanted_guest wanted;
	struct string_list suite_command;
};

/* Directories inside the staging directory. */
#define STAGED_RESULTS "result"
#define STAGED_HOST_DIR "host"

/* Changes nothing. `setup` must not move afterwards. */
bool setup_make(struct setup *setup, const struct variant *variant, const char *staging,
		size_t number, struct error *error);
void setup_free(struct setup *setup);
