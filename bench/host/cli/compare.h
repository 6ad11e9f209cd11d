/* The end of `guestbench boot`: what `guestbench compare` prints by default. */
#pragma once

#include "lib/base/list.h"

/* Takes two paths or more, the base first. Returns an exit status. */
int compare_and_print(const struct string_list *paths, bool json);
