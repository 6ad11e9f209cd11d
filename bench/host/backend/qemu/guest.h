/* One variant as a machine: its kernel, its shares, and the orders for its init. */
#pragma once

#include "host/kernel/kernel.h"
#include "host/plan/backend.h"
#include "host/wslconfig/compose.h"

struct qemu_guest {
	const struct variant *variant;
	struct kernel kernel;
	struct resources resources;
	struct hash modules_hash;
	/* What joins the image in the initramfs. */
	char *overlay;
	/* The measured shares, pair by pair. The guest sees only a new directory inside each. */
	struct string_list share_labels;
	struct string_list share_parents;
};

/* The 9p tags. The first is that of the share for the result; measured ones count from 0. */
#define RESULTS_TAG "results"
#define SHARE_TAG_FORMAT "share%zu"

/*
 * Checks the variant and fills the directory `overlay`. `workspace` stands in for a `host`
 * directory that is not given. The caller frees the guest, after a failure too.
 */
bool qemu_guest_prepare(const struct variant *variant, const char *overlay, const char *workspace,
			struct qemu_guest *guest, struct error *error);
void qemu_guest_free(struct qemu_guest *guest);
