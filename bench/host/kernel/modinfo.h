/* The fields of a kernel module's .modinfo section. */
#pragma once

#include <stddef.h>

/* A copy of the field's value; NULL if it is absent, or the bytes are no 64-bit module. */
char *modinfo_field(const char *bytes, size_t length, const char *name);
