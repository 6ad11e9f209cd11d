/* Reads the input as a kernel module, and as a kernel. */
#include <stdint.h>

#include "host/kernel/kernel.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	struct span file = {(const char *)bytes, length};
	struct kernel kernel = {0};

	free(modinfo_field((const char *)bytes, length, "depends"));
	kernel_find_payload(file, &file);
	kernel_identify(file, &kernel, NULL);
	kernel_free(&kernel);
	return 0;
}
