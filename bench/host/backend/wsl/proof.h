/*
 * WSL boots the default when it dislikes a setting. So a short command asks the guest what it is,
 * before the suite is spent on it, and any difference from what was asked for fails the boot.
 */
#pragma once

#include <stdint.h>

#include "host/kernel/banner.h"
#include "lib/base/list.h"
#include "lib/result/result.h"

/* For /bin/sh -c. WSL1 lacks some of the files. */
#define PROBE_SCRIPT                                                                               \
	"for file in /proc/version /proc/sys/kernel/random/boot_id /proc/cmdline "                 \
	"/sys/devices/system/cpu/online /proc/meminfo /proc/mounts; do "                           \
	"echo \"== $file\"; cat $file 2>/dev/null; echo; done"

#define DRIVE_COUNT 26

struct probe {
	struct kernel_banner kernel;
	char boot_id[64];
	char cmdline[4096];
	uint64_t cpus;
	uint64_t memory_bytes;
	/* The type of the mount on /mnt/a and so on, or "". */
	char drive_types[DRIVE_COUNT][16];
};

struct wanted_guest {
	unsigned wsl_version;
	const struct kernel_banner *kernel; /* NULL for WSL's own */
	const struct string_list *settings;
	bool virtiofs;
};

/* False if the output does not even name a kernel. */
bool probe_parse(const char *output, struct probe *probe);
bool probe_check(const struct probe *probe, const struct wanted_guest *wanted, struct error *error);
/* `letter` is in lower case. */
bool probe_check_drive(const struct probe *probe, const struct wanted_guest *wanted, char letter,
		       struct error *error);

#define WSL_WARNING_LIMIT 100U

/* Adds wsl.exe's own warnings, out of decoded standard error: each once, up to the limit. */
void wsl_collect_warnings(const char *errors, struct string_list *warnings);
/* Fails if a warning names a key of the variant's settings: no other sign shows most of them. */
bool proof_check_warnings(const struct string_list *warnings, const struct wanted_guest *wanted,
			  struct error *error);
/* Fails unless the result comes from the guest that answered the probe. */
bool proof_check_result(const struct result *result, const struct probe *probe,
			const struct wanted_guest *wanted, struct error *error);
/* Records the host's time for the run, and warns if the guest's clock disagrees. */
void proof_compare_clocks(struct result *result, double host_seconds);
