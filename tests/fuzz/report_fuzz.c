/* Any result that can be read must go through every report, as made-up boots of three variants. */
/* Seeds: tests/data/results */
#include <stdint.h>

#include "host/report/report.h"
#include "lib/result/reader.h"

#define VARIANTS 3U
#define BOOTS 5U

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void make_variant(struct compared_variant *variant, struct result *result, unsigned index)
{
	variant->name = xformat("%s%u", result->label, index);
	for (unsigned boot = 0; boot < BOOTS; boot++) {
		AUTO_FREE char *id = xformat("%u", boot);

		result_set_text(&result->boot_id, id);
		for (size_t i = 0; i < result->metric_count; i++)
			if (result->metrics[i].sample_count && (boot == 0 || boot == i % 7))
				result->metrics[i].samples[0] /= 2;
		variant_add(variant, result, NULL);
	}
	variant_finish(variant);
	result_set_fact(result, "kernel.cmdline", variant->name);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	AUTO_FREE char *text = xstrndup((const char *)bytes, length);
	struct result *result = result_parse(text, "input", NULL);
	struct compared_variant variants[VARIANTS] = {0};

	if (!result)
		return 0;

	if (!freopen("/dev/null", "w", stdout))
		abort();
	for (unsigned i = 0; i < VARIANTS; i++)
		make_variant(&variants[i], result, i);

	struct comparison *comparison = comparison_new(
		variants, VARIANTS, &(struct compare_options){.margin = DEFAULT_MARGIN_PERCENT});

	for (enum report_format format = REPORT_TEXT; format < REPORT_BY_NAME; format++) {
		struct report_options options = {.format = format, .all = length % 2};

		report_comparison(comparison, &options, NULL);
		report_variants(variants, 1, NULL, &options, NULL);
		report_result(result, NULL, &options, NULL);
	}
	comparison_free(comparison);
	for (unsigned i = 0; i < VARIANTS; i++)
		compared_variant_free(&variants[i]);
	result_free(result);
	return 0;
}
