/* How many boots a verdict takes. docs/statistics.md gives the reasons. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The chance that a whole report holds any false "better" or "worse". */
#define REPORT_ERROR_RATE 0.05
#define LEAST_BOOTS 4U

/* `variants` counts the base too. */
bool boots_can_give_verdict(size_t base_boots, size_t other_boots, size_t variants);
/* The fewest boots of each variant that can give a verdict. */
size_t boots_needed(size_t variants);
/* In how many ways the boots can be dealt to two sides of these sizes. */
double boots_relabellings(size_t base_boots, size_t other_boots);
