/* wsl.exe's errors are translated, all but a code. This turns the code into a remedy. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

/* The last part of the code in decoded output, such as WSL_E_VM_CRASHED, or NULL. */
char *wsl_failure_code(const char *output);
/* Sets the cause and the remedy. Returns true if no boot of any variant can work either. */
bool wsl_explain_failure(const char *output, struct error *error);

#define WSL_INSTALL_REMEDY                                                                         \
	"WSL is not installed, or is too old. Run `wsl --install --no-distribution` or "           \
	"`wsl --update`, and restart Windows"
