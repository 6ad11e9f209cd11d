/* Reads the files and directories that a report is made from, one variant for each. */
#pragma once

#include "host/compare/variant.h"

struct sources {
	struct compared_variant *items;
	size_t count;
};

/*
 * Each path is a result file, or a directory of them. A directory with none stands for the one
 * directory in it that has some; if it is the only path, for all such directories, the plan's first
 * variant first.
 */
bool sources_load(struct sources *variants, const struct string_list *paths, struct error *error);
void sources_free(struct sources *variants);

#define AUTO_SOURCES __attribute__((cleanup(sources_free))) struct sources
