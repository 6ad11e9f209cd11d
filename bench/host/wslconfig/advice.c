/*
 * Settings that WSL parses, and then overrides, ignores or refuses because of others. The rules
 * follow Config::Initialize and WslCoreVm::ValidateNetworkingMode in WSL's source.
 */
#include "host/wslconfig/config.h"

#include <ctype.h>
#include <string.h>

#include "host/wslconfig/keys.h"
#include "lib/base/list.h"
#include "lib/base/text.h"

struct rule {
	/* A key is "name" if any value counts, or "name=a|b", or "name!=a|b". */
	const char *setting;
	/* NULL for always. A key that the file leaves out meets only "!=". */
	const char *condition;
	enum wslconfig_effect {
		REFUSED,
		WARNED,
		OVERRIDDEN,
		UNUSED,
		WARNED_ON_SOME_HOSTS
	} effect;
	const char *reason;
};

#define IN_SAFE_MODE(setting)                                                                      \
	{                                                                                          \
		setting, "safeMode=true", OVERRIDDEN, "safeMode turns it off"                      \
	}
#define NEEDS_VIRTIO(setting)                                                                      \
	{                                                                                          \
		setting, "virtio=false", OVERRIDDEN, "it needs virtio=true"                        \
	}
#define ONLY_MIRRORED(setting)                                                                     \
	{                                                                                          \
		setting, "networkingMode!=mirrored", OVERRIDDEN,                                   \
			"it needs networkingMode=mirrored"                                         \
	}
#define ONLY_BRIDGED(setting)                                                                      \
	{                                                                                          \
		setting, "networkingMode!=bridged", UNUSED, "only networkingMode=bridged reads it" \
	}
#define NEEDS_TUNNELING(setting)                                                                   \
	{setting, "dnsTunneling=false", OVERRIDDEN, "it needs dnsTunneling=true"},                 \
	{                                                                                          \
		setting, "networkingMode=none|bridged", OVERRIDDEN,                                \
			"this mode has no DNS tunneling"                                           \
	}

/* Of the rules for one key, the first that applies is reported. */
static const struct rule rules[] = {
	{"safeMode=true", NULL, WARNED, "it turns off the drives, the network and much else"},
	IN_SAFE_MODE("hostFileSystemAccess=true"),
	IN_SAFE_MODE("nestedVirtualization=true"),
	IN_SAFE_MODE("hardwarePerformanceCounters=true"),
	IN_SAFE_MODE("gpuSupport=true"),
	IN_SAFE_MODE("guiApplications=true"),
	IN_SAFE_MODE("virtio=true"),
	IN_SAFE_MODE("virtiofs=true"),
	IN_SAFE_MODE("swiotlb!=0"),
	IN_SAFE_MODE("swap!=0"),
	IN_SAFE_MODE("kernel!="),
	IN_SAFE_MODE("kernelModules!="),
	IN_SAFE_MODE("networkingMode!=none"),
	IN_SAFE_MODE("dnsTunneling=true"),
	IN_SAFE_MODE("bestEffortDnsParsing=true"),
	IN_SAFE_MODE("dnsTunnelingIpAddress"),
	IN_SAFE_MODE("autoProxy=true"),
	IN_SAFE_MODE("ignoredPorts"),
	IN_SAFE_MODE("hostAddressLoopback=true"),
	NEEDS_VIRTIO("virtio9p=true"),
	NEEDS_VIRTIO("virtiofs=true"),
	NEEDS_VIRTIO("swiotlb!=0"),
	{"networkingMode=virtioproxy|consomme", "virtio=false", WARNED,
	 "it needs virtio=true, so WSL overrides it with another mode"},
	{"networkingMode=bridged", "vmSwitch!=?*", WARNED,
	 "it needs vmSwitch, and without one there is no network"},
	{"systemDistro!=|*.img|*.vhd", NULL, REFUSED, "the file must end in .img or .vhd"},
	{"virtio9p=true", NULL, WARNED, "this feature is disabled, so WSL overrides it"},
	{"sparseVhd=true", NULL, WARNED,
	 "sparse disks are disabled for fear of corruption, so WSL overrides it at each import"},
	{"localhostForwarding", "networkingMode=mirrored", WARNED,
	 "mirrored networking shares localhost anyway, and overrides it"},
	{"firewall=false", "networkingMode=mirrored", OVERRIDDEN,
	 "mirrored networking always has the firewall on"},
	{"dnsTunneling=true", "networkingMode=none|bridged", OVERRIDDEN,
	 "this mode has no DNS tunneling"},
	NEEDS_TUNNELING("bestEffortDnsParsing=true"),
	NEEDS_TUNNELING("dnsTunnelingIpAddress"),
	ONLY_MIRRORED("ignoredPorts"),
	ONLY_MIRRORED("hostAddressLoopback=true"),
	ONLY_BRIDGED("vmSwitch"),
	ONLY_BRIDGED("macAddress"),
	ONLY_BRIDGED("dhcp"),
	ONLY_BRIDGED("dhcpTimeout"),
	ONLY_BRIDGED("ipv6"),
	{"virtiofs=true", "hostFileSystemAccess=false", UNUSED, "no drive is mounted"},
	{"swapFile", "swap=0", UNUSED, "there is no swap"},
	{"initialAutoProxyTimeout", "autoProxy=false", UNUSED, "it needs autoProxy=true"},
	{"networkingMode=mirrored", NULL, WARNED_ON_SOME_HOSTS,
	 "on Windows 10, or with IPv6 disabled, it falls back to nat"},
	{"firewall=true", "networkingMode!=none|bridged|virtioproxy|consomme", WARNED_ON_SOME_HOSTS,
	 "Windows 10 lacks it, and elsewhere it is the default"},
	{"dnsTunneling=true", NULL, WARNED_ON_SOME_HOSTS,
	 "Windows 10 lacks it, and elsewhere it is the default"},
	{"nestedVirtualization=true", NULL, WARNED_ON_SOME_HOSTS,
	 "it needs Windows 11 on x64, where it is the default"},
};

static const struct {
	const char *kind;
	const char *verb;
	bool is_error;
} effects[] = {
	[REFUSED] = {"refused", "does not start with", true},
	[WARNED] = {"warned", "warns of", true},
	[OVERRIDDEN] = {"overridden", "overrides", true},
	[UNUSED] = {"unused", "ignores", false},
	[WARNED_ON_SOME_HOSTS] = {"host-dependent", "may warn of", false},
};

static char *key_of(const char *test)
{
	AUTO_FREE char *name = xstrndup(test, strcspn(test, "!="));

	return config_key_full_name(config_key_named(name));
}

/* The choices are globs, in lower case. */
static bool is_among(const json_t *value, const char *choices)
{
	AUTO_FREE char *text = json_is_string(value) ? xstrdup(json_string_value(value))
						     : json_dumps(value, JSON_ENCODE_ANY);

	for (char *at = text; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	for (const char *at = choices;; at++) {
		AUTO_FREE char *choice = xstrndup(at, strcspn(at, "|"));

		if (text_matches(choice, text))
			return true;
		at += strlen(choice);
		if (!*at)
			return false;
	}
}

static bool meets(const struct wslconfig *config, const char *test)
{
	AUTO_FREE char *key = key_of(test);
	const json_t *value = json_object_get(config->settings, key);
	const char *choices = strchr(test, '=');

	if (!choices)
		return value != NULL;
	return (value && is_among(value, choices + 1)) != (choices[-1] == '!');
}

void wslconfig_advise(struct wslconfig *config)
{
	AUTO_LIST reported = {0};

	for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
		AUTO_FREE char *key = key_of(rule->setting);

		if (!json_object_get(config->settings, key) || list_contains(&reported, key) ||
		    !meets(config, rule->setting) ||
		    (rule->condition && !meets(config, rule->condition)))
			continue;
		list_add(&reported, key);

		struct wslconfig_problem *problem = wslconfig_add_problem(
			config, wslconfig_line(config, key), wslconfig_line_text(config, key),
			effects[rule->effect].kind,
			xformat("WSL %s %s: %s", effects[rule->effect].verb, strchr(key, '.') + 1,
				rule->reason));

		problem->wsl_warns = rule->effect == WARNED;
		problem->is_warning = !effects[rule->effect].is_error;
		if (!problem->is_warning && rule->effect != REFUSED)
			wslconfig_comment_out(problem);
	}
}
