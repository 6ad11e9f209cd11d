/* Seeds: tests/data/wslconfig */
#include <string.h>

#include "host/wslconfig/compose.h"
#include "host/wslconfig/config.h"

/* A line that is offered as the cure must have no problem of its own. */
static void check_fix(const char *fix)
{
	AUTO_FREE char *text = xformat("[wsl2]\n%s\n", fix);
	AUTO_WSLCONFIG config;

	wslconfig_parse(text, strlen(text), &config);
	for (size_t i = 0; i < config.problem_count; i++)
		if (config.problems[i].wsl_warns &&
		    strcmp(config.problems[i].kind, "unknown-key") != 0)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	AUTO_FREE char *text = xstrndup((const char *)bytes, length);
	AUTO_LIST settings = {0};
	AUTO_WSLCONFIG config;
	struct error error;

	wsl_conf_parse((const char *)bytes, length, &config);
	wslconfig_free(&config);
	wslconfig_parse(bytes, length, &config);
	wslconfig_advise(&config);
	for (size_t i = 0; i < config.problem_count; i++)
		if (config.problems[i].fix)
			check_fix(config.problems[i].fix);

	list_split(&settings, text, "\n");
	free(wslconfig_compose(&(struct wslconfig_changes){.settings = &settings}, &error));
	free(wslconfig_compose(&(struct wslconfig_changes){.kernel = text, .cmdline = text},
			       &error));
	return 0;
}
