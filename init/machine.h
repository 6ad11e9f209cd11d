/* Init as the owner of a machine, from its first mount to its power-off. */
#pragma once

#include <stdbool.h>

/* True only as PID 1 of a kernel that was booted with guestbench=machine. */
bool machine_is_ours(void);
_Noreturn void machine_run(void);
