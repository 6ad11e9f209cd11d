/* What the parts of the wsl back end share. */
#pragma once

#include "host/backend/wsl/proof.h"
#include "host/backend/wsl/win32/guard.h"
#include "host/plan/backend.h"

/* What all the boots of a variant share. */
struct setup {
	/* Where the copies go; NULL if the variant has none. */
	char *kernel;
	char *modules;
	char *config_text; /* NULL for WSL1 */
	struct kernel_banner banner;
	struct wanted_guest wanted;
};

/* What the boot in progress has found so far. */
struct findings {
	struct string_list stopped;
	struct string_list warnings;
	struct probe probe;
	double cold_start_seconds;
	double suite_seconds;
	uint64_t host_memory_bytes;
};

struct session {
	const struct plan *plan;
	struct guard guard;
	struct wsl_versions versions;
	char *engine;
	char *staging;
	char *image; /* the copy */
	struct setup setups[VARIANT_LIMIT];
	/* Our imports for WSL1 and WSL2, each made when it is first needed. */
	char *distributions[2];

	/* Of the boot in progress. */
	const struct setup *setup;
	const char *distribution;
	struct wsl_call call;
	struct findings found;
};

/* backend.c */
/* How the guest names a path on a fixed drive; NULL for any other. */
char *guest_path_of(const char *role, const char *path, struct error *error);
/* One slash first is a path of the guest's own, such as /run. */
bool is_guests_own(const char *path);

/* boot.c */
bool start_guest(void *opened, struct boot *boot);
bool run_suite(void *opened, struct boot *boot);
bool measure_from_windows(void *opened, struct boot *boot);
bool end_boot(void *opened, struct boot *boot, bool passed);

/* share_cases.c: file cases that Windows runs on the guest's disk, the direction of editors. */
#define SHARE_LABEL "wsl.localhost"
#define SHARE_METRICS                                                                              \
	"fs/win-create/dir=wsl.localhost fs/win-stat/dir=wsl.localhost "                           \
	"fs/win-read-small/dir=wsl.localhost fs/win-list/dir=wsl.localhost "                       \
	"fs/win-delete/dir=wsl.localhost fs/win-write-large/dir=wsl.localhost "                    \
	"fs/win-read-large/dir=wsl.localhost"

/* Adds those that the request selects. */
void share_cases_measure(const char *distribution, const struct request *request,
			 struct result *result);
