/* Command workloads: users' own commands, and those of the image's packs. */
#pragma once

#include "lib/request/request.h"
#include "lib/result/result.h"

struct workloads;

/* The request's files and the image's own. NULL on bad input; an empty set is fine. */
struct workloads *workloads_load(const struct request *request, struct error *error);
/* Adds every metric's name for one directory, whatever the filters. */
void workloads_metric_names(const struct workloads *workloads, const char *dir_label,
			    struct string_list *names);
/* An array with an object for each metric, as `guestbench list --format json` prints it. */
json_t *workloads_describe(const struct workloads *workloads);
/*
 * Measures the selected workloads in `scratch`, an absolute path that only child processes touch.
 * If that is NULL, their metrics are skipped with `skip_reason`. Returns early on
 * os_interruption(), and leaves its files to the owner of `scratch` then.
 */
void workloads_measure(const struct workloads *workloads, const struct request *request,
		       const char *dir_label, const char *scratch, const char *skip_reason,
		       struct result *result);
void workloads_free(struct workloads *workloads);
