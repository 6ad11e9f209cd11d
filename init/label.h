/* Finds a volume by its label. Disks are only ever opened for reading here. */
#pragma once

#include <stdbool.h>

struct device {
	char path[64];
};

/* `type` is "ext4" or "vfat". Returns how many volumes match; `device` is one of them. */
unsigned label_find(const char *label, const char *type, struct device *device);
