/* Reads the files and folders that a report is made from, one side for each. */
#pragma once

#include "host/compare/side.h"

struct sources {
	struct compared_side *items;
	size_t count;
};

/*
 * Each path is a result file, or a folder of them. A folder with none stands for the one folder in
 * it that has some; if it is the only path, for all such folders, the plan's first variant first.
 */
bool sources_load(struct sources *sides, const struct string_list *paths, struct error *error);
void sources_free(struct sources *sides);

#define AUTO_SOURCES __attribute__((cleanup(sources_free))) struct sources
