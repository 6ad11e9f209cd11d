/* The environment that a workload's steps see. */
#pragma once

#include "lib/request/definition.h"

/* Fills an empty list with NAME=VALUE. The directories' paths are absolute. */
void variables_build(const struct definition *definition, const char *work_dir,
		     const char *temporary_dir, unsigned cpu_count, struct string_list *variables);
