/* Reads and checks a result. Each function returns NULL with an error that names the source. */
#pragma once

#include "lib/base/error.h"
#include "lib/result/result.h"

#define RESULT_BYTE_LIMIT (16U << 20)
#define RESULT_METRIC_LIMIT 10000U

struct result *result_parse(const char *text, const char *source, struct error *error);
struct result *result_load(const char *path, struct error *error);
