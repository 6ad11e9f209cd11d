/* A kernel's options, as a result's "kernel_config" holds them: {"HZ": "250", "SMP": "y"}. */
#pragma once

#include <jansson.h>

/* From the text of a .config. NULL if it sets no option. */
json_t *kernel_config_parse(const char *text);
/* From the file that belongs to a kernel's own: beside it, or atop its build tree. Or NULL. */
json_t *kernel_config_beside(const char *kernel, const char *release);
