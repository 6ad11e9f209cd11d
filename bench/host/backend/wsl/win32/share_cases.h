/* File cases that Windows runs on the guest's disk: the direction that editors use. */
#pragma once

#include "lib/request/request.h"
#include "lib/result/result.h"

#define SHARE_LABEL "wsl.localhost"

/* Adds the metrics fs/.../dir=wsl.localhost that the request selects. */
void share_cases_measure(const char *distribution, const struct request *request,
			 struct result *result);
