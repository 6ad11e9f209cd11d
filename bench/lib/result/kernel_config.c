#include "lib/result/kernel_config.h"

#include <string.h>

#include "lib/base/privacy.h"
#include "lib/base/text.h"
#include "lib/os/file.h"

#define CONFIG_BYTE_LIMIT (4U << 20)

/* An option that is off is left out, but a mitigation without an option may be built in. */
static void set_option(json_t *config, const char *name, const char *value)
{
	if (text_equal(value, "n") ? text_matches("*MITIGATION*", name)
				   : !text_equal(name, "DEFAULT_HOSTNAME"))
		json_object_set_new(config, name, json_text(value));
}

json_t *kernel_config_parse(const char *text)
{
	AUTO_FREE char *copy = without_user_names(text);
	json_auto_t *config = json_object();

	for (char *cursor = copy, *line; (line = text_next_line(&cursor));) {
		const char *trimmed = text_trim(line);
		const char *name = text_after(trimmed, "CONFIG_");
		const char *unset = text_after(trimmed, "# CONFIG_");
		char *value = name ? strchr(name, '=') : NULL;
		char *end = unset ? strstr(unset, " is not set") : NULL;

		if (end) {
			*end = '\0';
			set_option(config, unset, "n");
		}
		if (!value)
			continue;
		*value++ = '\0';
		if (*value == '"' && text_ends_with(++value, "\""))
			value[strlen(value) - 1] = '\0';
		set_option(config, name, value);
	}
	return json_object_size(config) ? json_incref(config) : NULL;
}

json_t *kernel_config_beside(const char *kernel, const char *release)
{
	AUTO_FREE char *dir = path_parent(kernel);
	const char *suffix = strchr(path_name(kernel), '-');
	AUTO_LIST paths = {0};
	json_t *config = NULL;

	/* Those that name this kernel come first, as a directory may hold several. */
	list_addf(&paths, "%s.config", kernel);
	if (suffix)
		list_addf(&paths, "%s/config%s", dir, suffix);
	if (release)
		list_addf(&paths, "%s/config-%s", dir, release);
	list_addf(&paths, "%s/config", dir);
	list_addf(&paths, "%s/.config", dir);
	if (text_matches("*arch?*?boot", dir))
		list_addf(&paths, "%s/../../../.config", dir);
	for (size_t i = 0; i < paths.count && !config; i++) {
		AUTO_FREE char *text =
			os_path_kind(paths.items[i]) == PATH_FILE
				? os_read_text(paths.items[i], CONFIG_BYTE_LIMIT, NULL)
				: NULL;

		config = text ? kernel_config_parse(text) : NULL;
	}
	return config;
}

void kernel_config_record(struct result *result, json_t *config)
{
	if (config && !json_object_get(result->extra, "kernel_config"))
		json_object_set(result->extra, "kernel_config", config);
	json_decref(config);
}
