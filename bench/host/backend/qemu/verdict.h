/* What came of one boot: the result, if the guest that was asked for delivered a whole one. */
#pragma once

#include "host/backend/qemu/launch.h"
#include "host/backend/qemu/watch.h"

/* Sets the boot's result, with the host's own metrics in it, or its error. */
enum boot_end verdict_of_boot(const struct launch *launch, const struct watch *watch,
			      struct boot *boot);
