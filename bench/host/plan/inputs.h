/* What can be known to be wrong with a plan before any back end is asked. */
#pragma once

#include "host/plan/backend.h"

#define VARIANT_LIMIT 64U

/* The image beside the program, or the installed one. NULL if there is neither. */
char *inputs_default_image(struct error *error);
/* A variant's name is a directory's name on every system. */
bool inputs_check_name(const char *name, struct error *error);
bool inputs_check(const struct plan *plan, struct error *error);
