/* The cases that were linked in, by name. */
#pragma once

#include "bench.h"
#include "lib/result/result.h"

struct registry {
	const struct bench_case **cases;
	size_t count;
};

/* Ends the program if two cases have one name: that is a fault of the build. */
const struct registry *registry_get(void);

bool case_runs_in_dirs(const struct bench_case *bench_case);
const char *case_unit(const struct bench_case *bench_case);
enum better case_better(const struct bench_case *bench_case);
/* Why a count of instructions would say nothing of the case, or NULL. */
const char *case_defies_counting(const struct bench_case *bench_case, bool files_on_device);
/* Its `params` as an object, or NULL. */
json_t *case_params(const struct bench_case *bench_case);
