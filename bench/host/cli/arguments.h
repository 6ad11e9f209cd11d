/*
 * Reads a command's arguments in order. Each take_* consumes the next argument and returns true if
 * it is the one asked for. `--name value` and `--name=value` are the same. Bad usage ends the
 * program with status 2.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/alloc.h"
#include "lib/request/request.h"

struct arguments;

/* True while any argument is left. Also handles `--` and `--help`. */
bool arguments_remain(struct arguments *arguments);
bool take_flag(struct arguments *arguments, const char *name);
bool take_value(struct arguments *arguments, const char *name, const char **value);
bool take_number(struct arguments *arguments, const char *name, uint64_t least, uint64_t most,
		 uint64_t *value);
/* `choices` is "text|json"; *index counts from 0. */
bool take_choice(struct arguments *arguments, const char *name, const char *choices, int *index);
bool take_operand(struct arguments *arguments, const char **operand);
/* --profile, --filter, --dir, --workload and --trace. */
bool take_request_option(struct arguments *arguments, struct request *request);

_Noreturn void reject_argument(const struct arguments *arguments);

#define REQUEST_HELP                                                                               \
	"  --profile full|quick  quick leaves the heavy cases out and takes shorter samples\n"     \
	"  --filter GLOB         only metrics whose whole name matches; * crosses /; repeatable\n" \
	"  --dir LABEL=PATH      also run the file cases in this directory; repeatable\n"          \
	"  --workload FILE       also time the command that this file defines; repeatable\n"       \
	"  --trace               add an untimed pass of each workload, by system call\n"
