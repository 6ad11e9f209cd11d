/* What the host's program finds installed with it, and what it knows of an image before a boot. */
#pragma once

#include <jansson.h>

#include "lib/request/request.h"

/* Each is beside the program or under its prefix. The caller frees the path; NULL if missing. */
char *image_default_path(struct error *error);
char *suite_path(struct error *error);

/* The hash that results of the image have as image.suite; NULL if it does not say. */
char *image_suite(const char *path);

/*
 * The metrics that the image and the request's workloads offer, as `list` prints them. An image of
 * release 0.1.0, or a cross-built one, does not list its cases. NULL for a bad workload file.
 */
json_t *image_catalogue(const char *path, const struct request *request, struct error *error);
