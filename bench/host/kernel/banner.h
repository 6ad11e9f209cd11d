/* Which build a kernel is. Two builds of one release differ in their builder, number or date. */
#pragma once

#include <stddef.h>

#include "lib/base/error.h"

#define KERNEL_BYTE_LIMIT (1024U << 20)

struct kernel_banner {
	char release[128]; /* uname -r */
	char builder[256]; /* user@host, which belongs in no result */
	char version[128]; /* uname -v */
};

/* From /proc/version, or from its shorter form in a bzImage's header. */
bool kernel_banner_parse(const char *line, struct kernel_banner *banner);
/* From a bzImage, or from an uncompressed kernel: vmlinux, or ARM64's Image. */
bool kernel_banner_find(const void *bytes, size_t length, struct kernel_banner *banner);
bool kernel_banner_load(const char *path, struct kernel_banner *banner, struct error *error);
bool kernel_banner_equal(const struct kernel_banner *left, const struct kernel_banner *right);
