/* Podman or Docker, through its command-line program. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/list.h"

struct engine {
	const char *program;
	const char *kind; /* "podman" or "docker" */
	char *version;
	char *kernel; /* the one that its containers run on: a VM's, with Docker Desktop */
	unsigned cpus;
	bool pins_cpus; /* else it can only ration their time */
};

/* `program` is NULL for the first that answers. The caller frees the engine in any case. */
bool engine_find(struct engine *engine, const char *program, struct error *error);
/* Takes in a root tarball under the name `tag`, or an OCI archive. Returns the name to run. */
char *engine_add_image(const struct engine *engine, const char *path, const char *tag,
		       struct error *error);
/* Neither minds if there is nothing of that name. */
bool engine_remove_container(const struct engine *engine, const char *name, struct error *error);
bool engine_remove_image(const struct engine *engine, const char *tag, struct error *error);
void engine_free(struct engine *engine);
