/* Private folders for a guest's files. */
#pragma once

#include "base/error.h"

/*
 * Makes one in `parent`. NULL means $TMPDIR or else /var/tmp: /tmp is often in memory, and the
 * guest's disk is to be a disk.
 */
char *qemu_scratch_make(const char *parent, struct error *error);
