/*
 * What surrounds a workload's steps. Its job's directory holds `work`, where they run, and `tmp`.
 * The functions that take a `job` touch the measured directory, so call them through isolate_task.
 */
#pragma once

#include "guest/harness/job.h"

/* False if a step names a tool that would find a project above the measured directory. */
bool workdir_check(const void *job, struct error *error);
bool workdir_make(const void *job, struct error *error);
/* The directory in which the steps start. */
NEVER_NULL char *workdir_path(const struct job *job);
/* Fills an empty list with the steps' environment, as NAME=VALUE. */
void workdir_variables(const struct job *job, struct string_list *variables);
