/* Seeds: tests/data/results */
#include "lib/base/unicode.h"
#include "lib/result/reader.h"
#include "lib/result/writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	AUTO_BUFFER text = {0};
	struct error error;

	unicode_decode(&text, bytes, length);

	struct result *result = result_parse(buffer_text(&text), "input", &error);

	if (!result)
		return 0;

	/* Whatever is accepted must be accepted again once it has been written. */
	AUTO_FREE char *written = result_to_text(result);
	struct result *again = result_parse(written, "output", &error);

	if (!again || again->metric_count != result->metric_count)
		abort();
	result_free(again);
	result_free(result);
	return 0;
}
