/* Runs QEMU, and follows the boot on its serial console. */
#pragma once

#include "lib/base/list.h"
#include "lib/os/process.h"

/* What the console has shown. */
enum sign {
	SIGN_INIT_STARTED,
	SIGN_BAD_REQUEST,
	SIGN_POWERING_OFF,
	SIGN_PANIC,
	SIGN_KERNEL_FAULT,
	SIGN_IMAGE_CUT_SHORT,
	SIGN_COUNT,
};

/* 0 is no limit. */
struct watch_limits {
	double whole_seconds;
	double to_init_seconds;
	double silence_seconds;
};

struct watch {
	struct watch_limits limits;
	/* When each sign first came, from the launch; 0 if it never did. */
	double seconds_to[SIGN_COUNT];
	/* Which limit stopped the guest, as the end of a sentence; or empty. */
	char overdue[96];
	struct process_outcome outcome;
	double launched;
	double last_output;
	struct buffer line;
};

/* False only if QEMU could not start. The caller frees the watch either way. */
bool watch_run(const struct string_list *arguments, struct watch_limits limits, struct watch *watch,
	       struct error *error);
bool watch_saw(const struct watch *watch, enum sign sign);
/* A copy of the console's last line that holds `text`, from that text on; or "". */
NEVER_NULL char *watch_quote(const struct watch *watch, const char *text);
/* A copy of what QEMU itself said, without its warnings. */
NEVER_NULL char *watch_complaint(const struct watch *watch);
void watch_free(struct watch *watch);

#define AUTO_WATCH __attribute__((cleanup(watch_free))) struct watch
