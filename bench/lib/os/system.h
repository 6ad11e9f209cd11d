/* The program's surroundings: start-up, time, the terminal and requests to stop. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The usual separator first. */
extern const char os_path_separators[];

/* First call of main: makes the arguments UTF-8 and the standard streams safe to use. */
void os_start(int *argc, char ***argv);
/* A copy of an environment variable, or NULL. */
char *os_environment(const char *name);
uint64_t os_random(void);

/* For deadlines and time left; never for a sample. */
double os_seconds(void);
/* Ends early on a request to stop. */
void os_sleep(double seconds);

bool os_is_terminal(FILE *stream);
/* The width of the window that standard output goes to, or 0. */
unsigned os_terminal_columns(void);

/* From here on, Ctrl-C and its kin only set os_interruption(), and a closed pipe is an error. */
void os_catch_interruptions(void);
/* The number of the signal that asked the program to stop (2 for Ctrl-C), or 0. */
int os_interruption(void);
