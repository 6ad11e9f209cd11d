/* Every change to the user's machine goes through here, and so can be undone after any end. */
#pragma once

#include "host/backend/wsl/win32/consent.h"
#include "host/backend/wsl/win32/journal.h"
#include "host/backend/wsl/win32/wsl_exe.h"

struct guard {
	char *profile;
	char *config_path;
	struct os_lock *lock;
	struct journal journal;
	struct consent consent;
};

/* Finds the user's profile. Changes nothing. */
bool guard_open(struct guard *guard, bool yes, struct error *error);
/* True if a launcher is at work, or has left something to undo. */
bool guard_finds_traces(const struct guard *guard);
/* Keeps other launchers out, and undoes what an earlier one left. */
bool guard_lock_and_repair(struct guard *guard, struct error *error);

/* Makes the directory, which must be new. */
bool guard_make_staging(struct guard *guard, const char *dir, struct error *error);
/* Imports into the staging directory under a new name, which it returns; NULL on failure. */
char *guard_import(struct guard *guard, struct wsl_call *call, const char *image, unsigned version,
		   struct error *error);
bool guard_unregister(struct guard *guard, const char *name, struct error *error);
/* Only after consent_obtain. */
bool guard_shut_down(struct guard *guard, struct wsl_call *call, struct error *error);

/* In the order of urgency: .wslconfig, the VM, our distributions, the staging directory. */
bool guard_undo(struct guard *guard, struct error *error);
void guard_close(struct guard *guard);
