/* Guesses what a faulty line of .wslconfig meant. Each function returns NULL if it cannot. */
#pragma once

#include "host/wslconfig/keys.h"
#include "host/wslconfig/scan.h"

/* A value that WSL takes for the key, from one as people write it: 4gb, 1.5 GiB, yes. */
char *config_repair_value(const struct config_key *key, const char *text);
/* The lines to put in the entry's place. */
char *config_repair_entry(const struct config_entry *entry);
