/* The duties of every mode: one child, its signals and its terminal, and all orphans. */
#pragma once

/* Returns the child's code, 128 + its signal, 127 if it is missing, or 126 if it cannot run. */
int supervise(char *const *command);
