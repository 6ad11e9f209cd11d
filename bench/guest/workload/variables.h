/* The environment that a workload's steps see. */
#pragma once

#include "lib/request/definition.h"

/* Fills an empty list with NAME=VALUE. The folders' paths are absolute. */
void variables_build(const struct definition *definition, const char *work_folder,
		     const char *temporary_folder, unsigned cpu_count,
		     struct string_list *variables);
