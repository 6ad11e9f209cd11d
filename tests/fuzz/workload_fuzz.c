/* Seeds: tests/data/workloads config/packs/dev config/packs/go */
#include <string.h>

#include "guest/workload/workdir.h"
#include "lib/base/unicode.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	AUTO_BUFFER text = {0};
	AUTO_LIST variables = {0};
	struct definition definition;
	struct error error;

	unicode_decode(&text, bytes, length);
	if (!definition_parse(buffer_text(&text), "input", &definition, &error)) {
		if (strncmp(error.message, "input:", strlen("input:")) != 0)
			abort();
		return 0;
	}
	/* A name becomes part of a path and of a metric's name. */
	if (strpbrk(definition.name, "/*?\n"))
		abort();
	definition_hash(&definition);
	workdir_variables(&(struct job){.definition = &definition, .path = "/dir"}, &variables);
	definition_free(&definition);
	return 0;
}
