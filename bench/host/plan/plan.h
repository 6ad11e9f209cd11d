/* Carries out a plan of boots on any back end. docs/boot.md describes the rules. */
#pragma once

#include "host/plan/side.h"

/* From the best to the worst. The cause has been said on standard error. */
enum plan_end {
	PLAN_DONE,
	PLAN_FLAWED,  /* a boot or a case failed, and the others went on */
	PLAN_STOPPED, /* before its end */
	PLAN_REFUSED, /* bad input */
};

/* Fills `sides`, which has a zeroed item for each variant. */
enum plan_end plan_carry_out(const struct plan *plan, const struct backend *backend,
			     struct side *sides);
