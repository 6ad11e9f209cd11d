/* Turns the operands of `compare` and `show` into sides. */
#pragma once

#include "compare/side.h"

struct sides {
	struct side *items;
	size_t count;
};

/*
 * Each path is a result file, or a folder of them. A folder with none stands for the one folder in
 * it that has some; if it is the only path, for all such folders, the plan's first variant first.
 */
bool sides_load(struct sides *sides, const struct string_list *paths, struct error *error);
void sides_free(struct sides *sides);
/* The table of one side: the median and the spread of its boots. */
void sides_show(const struct side *side);

#define AUTO_SIDES __attribute__((cleanup(sides_free))) struct sides
