/* The kernel unpacks cpio archives one after another, so a guest is its image and then its own. */
#pragma once

#include "host/kernel/kernel.h"

/* Converts the image's tarball, by way of the directory `scratch`, which is made and removed. */
bool initramfs_from_image(const char *image, const char *scratch, const char *archive,
			  enum architecture *architecture, struct error *error);
/* Appends all that is in the directory. */
bool initramfs_append(const char *dir, const char *archive, struct error *error);
/* Refuses an image and a kernel that cannot run together. */
bool initramfs_suits(const char *image, enum architecture architecture, const struct kernel *kernel,
		     struct error *error);
