/* Launches of one image take turns, since a second run would spoil the numbers of both. */
#pragma once

#include <stdbool.h>

/* Blocks until no other run is going on; the turn lasts until we exit. True if it had to wait. */
bool turn_take(void);
/* Forgets the last outcome, so that it is never taken for this run's. */
void turn_begin_run(void);
/* Leaves the outcome for the launches that are waiting. */
void turn_record(const char *result_path, int status);
/* The result of the run that has just ended, or NULL if it left none. */
char *turn_last_result(int *status);
