/* QEMU's command line for one boot of a guest. */
#pragma once

#include "host/backend/qemu/guest.h"

/* The files of one boot. */
struct launch {
	const struct qemu_guest *guest;
	bool emulated;
	const char *initramfs;
	char *disk;
	char *results;
	struct string_list shares; /* in the order of the guest's labels */
};

const char *launch_program(enum architecture architecture);
/* The kernel's whole command line: ours, then the variant's. */
NEVER_NULL char *launch_cmdline(const struct qemu_guest *guest, bool emulated);
/* The machine and its kernel, with no device but the serial port and no root. */
void launch_bare_arguments(const struct qemu_guest *guest, bool emulated, const char *cmdline,
			   struct string_list *arguments);
void launch_arguments(const struct launch *launch, struct string_list *arguments);
/* Our part of the command line. */
NEVER_NULL char *launch_base_cmdline(enum architecture architecture, bool emulated);
