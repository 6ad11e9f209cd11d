#include <string.h>

#include "guest/system/image.h"

int LLVMFuzzerTestOneInput(const char *bytes, size_t length)
{
	AUTO_FREE char *text = xcalloc(length + 1, 1);
	AUTO_MANIFEST manifest = {0};

	memcpy(text, bytes, length);
	if (!manifest_parse(text, &manifest, NULL))
		return 0;
	for (size_t i = 0; i < manifest.entry_count; i++)
		if (manifest.entries[i].path[0] != '/' || strchr(manifest.entries[i].content, '\t'))
			abort();
	return 0;
}
