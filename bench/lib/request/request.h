/* What a run is asked to measure: the options that `run` and `boot` share. */
#pragma once

#include <jansson.h>

#include "lib/base/error.h"
#include "lib/base/list.h"

enum profile {
	PROFILE_FULL,
	PROFILE_QUICK,
};

struct request {
	enum profile profile;
	struct string_list filters;
	/* --dir, pair by pair. */
	struct string_list dir_labels;
	struct string_list dir_paths;
	struct string_list workload_files;
	/* One extra, untimed pass of each workload, by system call. */
	bool trace;
};

const char *profile_name(enum profile profile);
/* Applies one option, such as "--filter". A flag's value is "". */
bool request_set(struct request *request, const char *name, const char *value, struct error *error);
/* Takes "LABEL=PATH". A label given again replaces nothing: it is refused. */
bool request_add_dir(struct request *request, const char *text, struct error *error);
/* The path given for a label, or NULL. */
const char *request_dir(const struct request *request, const char *label);
bool request_selects(const struct request *request, const char *metric_name);
/* A catalogue is the array that `guestbench list --format json` prints. */
bool catalogue_has_cases(const json_t *catalogue);
/*
 * Names a filter or a workload that selects nothing, with the reason. `dir_labels` are those
 * measured besides the request's own; `more_names` are a back end's metrics, or NULL.
 */
bool request_check_selection(const struct request *request, const json_t *catalogue,
			     const struct string_list *dir_labels,
			     const struct string_list *more_names, struct error *error);
/*
 * Adds `run`'s options for the profile, the filters and the trace. Directories and workload files
 * have other paths in a guest, so each back end adds those itself.
 */
void request_to_arguments(const struct request *request, struct string_list *arguments);
void request_free(struct request *request);
