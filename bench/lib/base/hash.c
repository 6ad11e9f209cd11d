#include "lib/base/hash.h"

#include <sha2.h>

static struct hash finish(SHA2_CTX *context)
{
	uint8_t digest[SHA256_DIGEST_LENGTH];
	struct hash hash;

	SHA256Final(digest, context);
	for (size_t i = 0; i < sizeof(digest); i++)
		snprintf(hash.hex + 2 * i, 3, "%02x", digest[i]);
	return hash;
}

struct hash hash_bytes(const void *bytes, size_t length)
{
	SHA2_CTX context;

	SHA256Init(&context);
	SHA256Update(&context, bytes, length);
	return finish(&context);
}

bool hash_stream(FILE *stream, struct hash *hash)
{
	uint8_t block[32768];
	SHA2_CTX context;

	SHA256Init(&context);
	for (size_t length; (length = fread(block, 1, sizeof(block), stream));)
		SHA256Update(&context, block, length);
	*hash = finish(&context);
	return !ferror(stream);
}
