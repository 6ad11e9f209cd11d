/* Keeps the time to create a file from depending on what was deleted before the sample. */
#pragma once

#include "bench.h"

/*
 * ext4 without a journal reuses no inode freed in the last minutes, and steps over each such one
 * at every creation. There, this enters a subdir in another part of the disk. Elsewhere it does
 * nothing, since touching new parts would make a virtual disk grow for no gain.
 */
void leave_freed_inodes_behind(struct bench *b);
