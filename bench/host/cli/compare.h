/* The end of `guestbench boot`: what `guestbench compare` prints by default. */
#pragma once

#include "host/cli/command.h"
#include "host/report/report.h"

/* --margin, and --fail-if-worse. The struct of each is a `struct compare_options`. */
extern const struct option_group margin_options;
extern const struct option_group gate_options;
/* --all, --format and --out. Its struct is a `struct report_options`. */
extern const struct option_group report_option_group;

/* Takes two paths or more, the base first. Returns an exit status. */
int compare_and_gate(const struct string_list *paths, const struct compare_options *options,
		     const struct report_options *report);
