/* SHA-256, in lower-case hexadecimal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct hash {
	char hex[65];
};

struct hash hash_bytes(const void *bytes, size_t length);
/* Hashes the rest of the stream; false if it cannot be read. */
bool hash_stream(FILE *stream, struct hash *hash);
