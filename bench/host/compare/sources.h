/* Reads the files and directories that a report is made from, one side for each. */
#pragma once

#include "host/compare/side.h"

struct sources {
	struct compared_side *items;
	size_t count;
};

/*
 * Each path is a result file, or a directory of them. A directory with none stands for the one
 * directory in it that has some; if it is the only path, for all such directories, the plan's first
 * variant first.
 */
bool sources_load(struct sources *sides, const struct string_list *paths, struct error *error);
void sources_free(struct sources *sides);

#define AUTO_SOURCES __attribute__((cleanup(sources_free))) struct sources
