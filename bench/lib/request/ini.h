/* The syntax of an INI file: sections, keys, and values that go on over indented lines. */
#pragma once

#include "lib/base/error.h"

struct ini_entry {
	/* Set for a section's heading, which has no key or value. */
	const char *section;
	const char *key;
	const char *value;
};

typedef bool ini_visitor(void *context, const struct ini_entry *entry, struct error *error);

/* Stops at the first fault, the visitor's included, and puts "PATH:LINE: " before its message. */
bool ini_parse(const char *text, const char *path, ini_visitor *visit, void *context,
	       struct error *error);
