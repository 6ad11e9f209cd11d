/* What came of one boot: the result, if the guest that was asked for delivered a whole one. */
#pragma once

#include "boot/qemu/launch.h"
#include "boot/qemu/watch.h"

/* Sets the boot's result, with the host's own metrics in it, or its error. */
enum boot_end verdict_of_boot(const struct launch *launch, const struct watch *watch,
			      struct boot *boot);
/* False if the result is from another kernel, command line or size of machine. */
bool verdict_check_guest(const struct launch *launch, const struct result *result,
			 struct error *error);
