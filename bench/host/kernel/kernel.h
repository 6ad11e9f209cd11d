/* What a kernel's file says about itself, and where its modules are. */
#pragma once

#include <stddef.h>

#include "lib/base/error.h"
#include "lib/base/hash.h"

enum architecture {
	ARCH_X86_64,
	ARCH_AARCH64,
};

struct kernel {
	char *path;
	enum architecture architecture;
	char *release; /* NULL if the file does not say */
	char *modules; /* the directory of this release's modules, or NULL */
	bool modules_were_named;
	struct hash hash;
};

/* Sets the architecture and the release. False if the bytes are no kernel. */
bool kernel_identify(const char *bytes, size_t length, struct kernel *kernel);
/*
 * A NULL `path` means the host's own kernel, and NULL `modules` those beside it, if there are any.
 * The caller frees the kernel, after a failure too.
 */
bool kernel_open(const char *path, const char *modules, struct kernel *kernel, struct error *error);
void kernel_free(struct kernel *kernel);
