/* A kernel's options, as a result's "kernel_config" holds them: {"HZ": "250", "SMP": "y"}. */
#pragma once

#include "lib/result/result.h"

/* From the text of a .config. NULL if it sets no option. */
json_t *kernel_config_parse(const char *text);
/* From the file that belongs to a kernel's own: beside it, or atop its build tree. Or NULL. */
json_t *kernel_config_beside(const char *kernel, const char *release);
/* Takes over `config`, which may be NULL. The first stays: the guest's own is of no other build. */
void kernel_config_record(struct result *result, json_t *config);
