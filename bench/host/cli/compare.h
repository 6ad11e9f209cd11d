/* The end of `guestbench boot`: what `guestbench compare` prints by default. */
#pragma once

#include "host/cli/command.h"
#include "host/compare/comparison.h"

/* --margin, and --fail-if-worse. The struct of each is a `struct compare_options`. */
extern const struct option_group margin_options;
extern const struct option_group gate_options;

/* Takes two paths or more, the base first. Returns an exit status. */
int compare_and_gate(const struct string_list *paths, const struct compare_options *options,
		     bool json);
