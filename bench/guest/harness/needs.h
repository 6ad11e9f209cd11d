/* Skips a case that the host has no room for, where running it would get it killed. */
#pragma once

#include "bench.h"
#include "lib/base/error.h"

/* `files_in_memory`: the case's directory is a tmpfs, so its files take memory too. */
bool needs_are_met(const struct bench_case *bench_case, bool files_in_memory, struct error *lack);
