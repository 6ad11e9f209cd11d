#include "host/wslconfig/compose.h"

#include <string.h>

#include "build_config.h"
#include "host/wslconfig/config.h"
#include "host/wslconfig/repair.h"
#include "lib/base/text.h"

#define CPU_LIMIT 4096
#define MEMORY_BYTE_LIMIT (1ULL << 50)

/* `origin` is the option that gave the text, for the error. */
static bool apply_value(const struct config_key *key, const char *text, const char *origin,
			json_t *values, struct error *error)
{
	json_auto_t *value = config_key_value(key, text);
	const struct config_mistake *mistake = value ? config_key_mistake(key, text, value) : NULL;
	AUTO_FREE char *name = config_key_full_name(key);

	if (value && !mistake)
		return json_object_set(values, name, value) == 0;

	AUTO_FREE char *meant = config_repair_value(key, text);
	AUTO_FREE char *advice = meant ? xformat(". Write %s=%s", name, meant) : xstrdup("");

	if (mistake)
		return error_set(error, "%s: %s %s%s", origin, key->name, mistake->reason, advice);
	return error_set(error, "%s: WSL would drop it: %s takes %s%s", origin, key->name,
			 config_key_wants(key), advice);
}

/* These have options of their own, so that the files are hashed and the boot is checked. */
static const char *own_option(const struct config_key *key)
{
	if (text_equal(key->name, "kernel"))
		return "--kernel";
	if (text_equal(key->name, "kernelModules"))
		return "--modules";
	return text_equal(key->name, "kernelCommandLine") ? "--cmdline" : NULL;
}

static bool apply_setting(const char *setting, json_t *values, struct error *error)
{
	size_t length = strcspn(setting, "=");
	AUTO_FREE char *origin = xformat("--set %s", setting);
	AUTO_FREE char *section = xstrndup(setting, length);
	char *dot = strchr(section, '.');
	const char *name = dot ? dot + 1 : section;
	const struct config_key *key = config_key_near(name);

	if (dot)
		*dot = '\0';
	if (!setting[length] || (!dot && !key))
		return error_set(error, "%s: write it as SECTION.KEY=VALUE", origin);
	if (!key)
		return error_set(error, "%s: WSL has no such setting", origin);
	if (key != config_key_named(name) || !config_key_is_read_in(key, section))
		return error_set(error, "%s: WSL has no such setting. Write %s.%s%s", origin,
				 key->section, key->name, setting + length);
	if (own_option(key))
		return error_set(error, "%s: use %s for this", origin, own_option(key));
	return apply_value(key, setting + length + 1, origin, values, error);
}

static bool apply_settings(const struct string_list *settings, json_t *values, struct error *error)
{
	for (size_t i = 0; settings && i < settings->count; i++)
		if (!apply_setting(settings->items[i], values, error))
			return false;
	return true;
}

static bool apply_option(const char *name, const char *text, json_t *values, struct error *error)
{
	const struct config_key *key = config_key_named(name);

	if (!text || !*text)
		return true;

	AUTO_FREE char *origin = xformat("%s %s", own_option(key), text);

	return apply_value(key, text, origin, values, error);
}

static char *value_as_written(const struct config_key *key, const json_t *value)
{
	static const char *const units[] = {"", "KB", "MB", "GB"};
	long long number = json_integer_value(value);
	size_t unit = 0;

	if (json_is_boolean(value))
		return xstrdup(json_is_true(value) ? "true" : "false");
	if (json_is_string(value))
		return config_escape(json_string_value(value));
	for (; key->type == CONFIG_SIZE && number && number % 1024 == 0 && unit < 3; unit++)
		number /= 1024;
	return xformat("%lld%s", number, units[unit]);
}

static void write_section(struct buffer *text, const char *section, json_t *values)
{
	bool started = false;
	const char *name;
	json_t *value;

	json_object_foreach(values, name, value) {
		const struct config_key *key = config_key_named(strchr(name, '.') + 1);

		if (!text_equal(key->section, section))
			continue;

		AUTO_FREE char *written = value_as_written(key, value);

		if (!started)
			buffer_printf(text, "[%s]\n", section);
		started = true;
		buffer_printf(text, "%s=%s\n", key->name, written);
	}
}

static bool reads_back(const struct buffer *text, const json_t *values, struct error *error)
{
	AUTO_WSLCONFIG config;

	wslconfig_parse(text->data, text->length, &config);
	if (config.problem_count)
		return error_set(error, "in the variant's .wslconfig, %s",
				 config.problems[0].message);
	return json_equal(config.settings, values) ||
	       error_set(error, "WSL would not read the variant's settings as they were given");
}

char *wslconfig_compose(const struct wslconfig_changes *changes, struct error *error)
{
	AUTO_BUFFER text = {0};
	AUTO_WSLCONFIG fixed;

	wslconfig_parse(CONFIG_WSLCONFIG_TEXT, strlen(CONFIG_WSLCONFIG_TEXT), &fixed);
	if (!apply_settings(changes->settings, fixed.settings, error) ||
	    !apply_option("kernel", changes->kernel, fixed.settings, error) ||
	    !apply_option("kernelModules", changes->modules, fixed.settings, error) ||
	    !apply_option("kernelCommandLine", changes->cmdline, fixed.settings, error))
		return NULL;
	buffer_add(&text, "# guestbench wrote this file for one boot. If it is still here, "
			  "`guestbench restore` puts yours back.\n");
	write_section(&text, "wsl2", fixed.settings);
	write_section(&text, "general", fixed.settings);
	write_section(&text, "experimental", fixed.settings);
	return reads_back(&text, fixed.settings, error) ? buffer_take(&text) : NULL;
}

static bool check_honoured(json_t *values, const char *honoured, struct error *error)
{
	AUTO_LIST names = {0};
	const char *name;
	json_t *value;

	list_split(&names, honoured, " ");
	json_object_foreach(values, name, value) {
		AUTO_FREE char *others = list_join(&names, ", ");

		if (!list_contains(&names, name))
			return error_set(error,
					 "--set %s: this back end cannot apply it; it takes %s",
					 name, others);
	}
	return true;
}

static double number_or(const json_t *values, const char *key, double otherwise)
{
	const json_t *value = json_object_get(values, key);

	return value ? json_number_value(value) : otherwise;
}

bool wslconfig_resources(const struct string_list *settings, const char *honoured,
			 struct resources *resources, struct error *error)
{
	json_auto_t *values = json_object();

	if (!apply_settings(settings, values, error) ||
	    (honoured && !check_honoured(values, honoured, error)))
		return false;

	double cpus = number_or(values, "wsl2.processors", CONFIG_CPUS);
	double bytes = number_or(values, "wsl2.memory", CONFIG_MEMORY_BYTES);

	/* WSL reads 0 as "by the host's size", which no boot could be checked against. */
	if (cpus < 1 || cpus > CPU_LIMIT)
		return error_set(error, "--set wsl2.processors: give a number from 1 to %d",
				 CPU_LIMIT);
	if (bytes < 1 || bytes > MEMORY_BYTE_LIMIT)
		return error_set(error, "--set wsl2.memory: give a size such as 4GB");
	*resources = (struct resources){.cpus = (unsigned)cpus, .memory_bytes = (uint64_t)bytes};
	return true;
}
