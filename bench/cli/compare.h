/* The end of `guestbench boot`: what `guestbench compare` prints by default. */
#pragma once

#include "base/list.h"

/* The base comes first. With one side, prints the table of its boots. Returns an exit status. */
int compare_and_print(const struct string_list *paths);
