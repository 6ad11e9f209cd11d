/* What the plan of boots asks of a back end. A back end enters the table by being linked. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/error.h"
#include "lib/request/request.h"
#include "lib/result/result.h"

/* One side of the comparison, with the options before the first --variant merged in. */
struct variant {
	const char *name;
	const char *kernel;	     /* NULL for the back end's own */
	const char *modules;	     /* NULL if not given */
	char *cmdline;		     /* "" if not given */
	struct string_list settings; /* SECTION.KEY=VALUE */
	unsigned wsl_version;	     /* --wsl-version: 1, or 2 by default */
	struct request request;
	const char *label; /* --label, or NULL; the plan puts it in the result */
};

enum accelerator {
	ACCEL_AUTO,
	ACCEL_KVM,
	ACCEL_TCG,
};

struct plan {
	const char *image;
	const char *out;
	unsigned boots;
	struct variant *variants;
	size_t variant_count;
	/* For one boot: --deadline, or 0 for the back end's own. */
	double deadline_seconds;
	enum accelerator accelerator;
	const char *engine; /* --engine, or NULL */
	bool yes;
	bool dry_run;
	/* No --variant was given: the one variant's name is ours to choose. */
	bool unnamed;
	/* `boots` counts from now, not from the results already in the directory. */
	bool adds_boots;
	const char *command; /* as typed */
};

enum boot_end {
	BOOT_CHECKED,	/* `result` is set, and the back end has checked what booted */
	BOOT_FAILED,	/* `error` is set; the other boots go on */
	BOOT_DISCARDED, /* `error` says what disturbed it; the plan boots it again */
	BOOT_ABORTED,	/* `error` is set; no further boot can work, or the user said no */
};

struct boot {
	const struct variant *variant;
	/* Set by the back end. After an interruption `result` may hold a partial one. */
	struct result *result;
	struct buffer console; /* kept beside the results if the boot fails */
	struct error error;
	bool bad_input; /* with BOOT_ABORTED: the guest refused the options, so the status is 2 */
};

/* The files that a variant boots. */
struct boot_files {
	const char *image;
	const char *kernel;
	const char *modules;
};

struct backend {
	const char *name;
	/* Those it takes of "--kernel --modules --cmdline --set --wsl-version --accel --engine". */
	const char *options;
	/*
	 * Checks the plan and prepares. Changes nothing of the user's, and with dry_run boots
	 * nothing. Returns the session, or NULL for bad input.
	 */
	void *(*open)(const struct plan *plan, struct error *error);
	/* The hypervisor's version and mode, as part of what a variant's plan is known by. */
	const char *(*engine)(void *session, const struct variant *variant);
	/* Optional: names the copies that it boots, since a build may replace the originals. */
	void (*name_copies)(void *session, const struct variant *variant, struct boot_files *files);
	/* Optional, for --dry-run: prints the steps around the boots, and those of each variant. */
	void (*describe)(void *session);
	enum boot_end (*boot)(void *session, struct boot *boot);
	/* Called on every path once `open` has succeeded. False if something is not undone. */
	bool (*close)(void *session, struct error *error);
	struct backend *next;
};

void backend_register(struct backend *backend);
/* NULL, with an error that lists those there are. */
const struct backend *backend_find(const char *name, struct error *error);
bool backend_takes(const struct backend *backend, const char *option);

#define BACKEND(...)                                                                               \
	__attribute__((constructor)) static void register_this_backend(void)                       \
	{                                                                                          \
		static struct backend backend = {__VA_ARGS__};                                     \
		backend_register(&backend);                                                        \
	}
