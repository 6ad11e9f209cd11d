/* The right values for the files in tests/data, from its EXPECTED.tsv. */
#pragma once

/* Calls `check` for each row whose file is in `dir`, with the file's path. Fails if none is. */
void for_each_expected(const char *dir,
		       void (*check)(const char *path, const char *key, const char *value));
