#include "host/wslconfig/keys.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "lib/base/list.h"
#include "lib/base/text.h"
#include "lib/result/result.h"

#define NAME_BYTE_LIMIT 40

static const struct config_key keys[] = {
	{"wsl2", "memory", CONFIG_SIZE, NULL},
	{"wsl2", "swap", CONFIG_SIZE, NULL},
	{"wsl2", "defaultVhdSize", CONFIG_SIZE, NULL},
	{"wsl2", "processors", CONFIG_INTEGER, NULL},
	{"wsl2", "maxCrashDumpCount", CONFIG_INTEGER, NULL},
	{"wsl2", "kernelDebugPort", CONFIG_INTEGER, NULL},
	{"wsl2", "vmIdleTimeout", CONFIG_INTEGER, NULL},
	{"wsl2", "kernelBootTimeout", CONFIG_INTEGER, NULL},
	{"wsl2", "distributionStartTimeout", CONFIG_INTEGER, NULL},
	{"wsl2", "mountDeviceTimeout", CONFIG_INTEGER, NULL},
	{"wsl2", "dhcpTimeout", CONFIG_INTEGER, NULL},
	{"wsl2", "kernel", CONFIG_PATH, NULL},
	{"wsl2", "kernelModules", CONFIG_PATH, NULL},
	{"wsl2", "systemDistro", CONFIG_PATH, NULL},
	{"wsl2", "swapFile", CONFIG_PATH, NULL},
	{"wsl2", "crashDumpFolder", CONFIG_PATH, NULL},
	{"wsl2", "debugConsoleLogFile", CONFIG_PATH, NULL},
	{"wsl2", "kernelCommandLine", CONFIG_TEXT, NULL},
	{"wsl2", "loadKernelModules", CONFIG_TEXT, NULL},
	{"wsl2", "vmSwitch", CONFIG_TEXT, NULL},
	{"wsl2", "macAddress", CONFIG_MAC_ADDRESS, NULL},
	{"wsl2", "networkingMode", CONFIG_CHOICE, "nat|none|bridged|mirrored|virtioproxy|consomme"},
	{"wsl2", "guiApplications", CONFIG_FLAG, NULL},
	{"wsl2", "gpuSupport", CONFIG_FLAG, NULL},
	{"wsl2", "localhostForwarding", CONFIG_FLAG, NULL},
	{"wsl2", "hostFileSystemAccess", CONFIG_FLAG, NULL},
	{"wsl2", "dnsProxy", CONFIG_FLAG, NULL},
	{"wsl2", "dnsTunneling", CONFIG_FLAG, NULL},
	{"wsl2", "firewall", CONFIG_FLAG, NULL},
	{"wsl2", "autoProxy", CONFIG_FLAG, NULL},
	{"wsl2", "dhcp", CONFIG_FLAG, NULL},
	{"wsl2", "loadDefaultKernelModules", CONFIG_FLAG, NULL},
	{"wsl2", "telemetry", CONFIG_FLAG, NULL},
	{"wsl2", "isolateDistroCgroup", CONFIG_FLAG, NULL},
	{"wsl2", "virtio", CONFIG_FLAG, NULL},
	{"wsl2", "nestedVirtualization", CONFIG_FLAG, NULL},
	{"wsl2", "hardwarePerformanceCounters", CONFIG_FLAG, NULL},
	{"wsl2", "virtiofs", CONFIG_FLAG, NULL},
	{"wsl2", "virtio9p", CONFIG_FLAG, NULL},
	{"wsl2", "safeMode", CONFIG_FLAG, NULL},
	{"wsl2", "debugConsole", CONFIG_FLAG, NULL},
	{"wsl2", "earlyBootLogging", CONFIG_FLAG, NULL},
	{"wsl2", "ipv6", CONFIG_FLAG, NULL},
	{"general", "instanceIdleTimeout", CONFIG_INTEGER, NULL},
	{"general", "distributionInstallPath", CONFIG_PATH, NULL},
	{"experimental", "autoMemoryReclaim", CONFIG_CHOICE, "disabled|gradual|dropcache"},
	{"experimental", "sparseVhd", CONFIG_FLAG, NULL},
	{"experimental", "bestEffortDnsParsing", CONFIG_FLAG, NULL},
	{"experimental", "hostAddressLoopback", CONFIG_FLAG, NULL},
	{"experimental", "setVersionDebug", CONFIG_FLAG, NULL},
	{"experimental", "virtioFsAggregateShares", CONFIG_FLAG, NULL},
	{"experimental", "dnsTunnelingIpAddress", CONFIG_IP_ADDRESS, NULL},
	{"experimental", "initialAutoProxyTimeout", CONFIG_INTEGER, NULL},
	{"experimental", "ignoredPorts", CONFIG_PORTS, NULL},
	{"experimental", "swiotlb", CONFIG_SIZE, NULL},
};

const struct config_key *config_key_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (text_equal_nocase(name, keys[i].name))
			return &keys[i];
	return NULL;
}

static size_t smaller(size_t left, size_t right)
{
	return left < right ? left : right;
}

static bool same_letter(char left, char right)
{
	return tolower((unsigned char)left) == tolower((unsigned char)right);
}

/* Levenshtein's, without letter case; two swapped letters are one slip. */
static size_t edit_distance(const char *typed, const char *name)
{
	size_t length = strlen(name);
	size_t rows[3][NAME_BYTE_LIMIT + 1] = {{0}};
	size_t i = 0;

	for (size_t j = 0; j <= length; j++)
		rows[0][j] = j;
	for (; typed[i]; i++) {
		const size_t *above = rows[i % 3];
		size_t *row = rows[(i + 1) % 3];

		row[0] = i + 1;
		for (size_t j = 0; j < length; j++) {
			row[j + 1] = smaller(above[j] + !same_letter(typed[i], name[j]),
					     smaller(above[j + 1], row[j]) + 1);
			if (i && j && same_letter(typed[i], name[j - 1]) &&
			    same_letter(typed[i - 1], name[j]))
				row[j + 1] = smaller(row[j + 1], rows[(i + 2) % 3][j - 1] + 1);
		}
	}
	return rows[i % 3][length];
}

/* ipv4 is no slip for ipv6, nor virtiofs2 for virtiofs. */
static bool has_same_digits(const char *typed, const char *name)
{
	static const char digits[] = "0123456789";

	return typed[strcspn(typed, digits)] == name[strcspn(name, digits)];
}

const struct config_key *config_nearest(const struct config_key *table, size_t count,
					const char *name)
{
	const struct config_key *nearest = NULL;
	size_t length = strlen(name);
	size_t bound = length < 7 ? 2 : length < 11 ? 3 : 4;

	for (const struct config_key *key = table; key < table + count; key++) {
		size_t other = strlen(key->name);

		if (length >= other + bound || other >= length + bound ||
		    !has_same_digits(name, key->name))
			continue;

		size_t distance = edit_distance(name, key->name);

		if (distance < bound) {
			bound = distance;
			nearest = key;
		}
	}
	return nearest;
}

bool config_is_one_of(const char *name, const char *words)
{
	json_auto_t *found = config_key_value(
		&(struct config_key){.type = CONFIG_CHOICE, .choices = words}, name);

	return found != NULL;
}

const struct config_key *config_key_near(const char *name)
{
	static const char *const other_words[][2] = {
		{"memory", "mem|ram|memoryLimit|maxMemory|memoryMax|memorySize"},
		{"processors", "cpu|cpus|cores|threads|cpuCount|processorCount|maxProcessors"},
		{"swap", "swapSize|swapMemory"},
		{"swapFile", "swapPath|swapFilePath"},
		{"kernel", "kernelPath|kernelImage|customKernel"},
		{"kernelModules", "modules|kernelModulesPath"},
		{"kernelCommandLine",
		 "cmdline|commandLine|kernelCmdLine|kernelArgs|kernelParameters"},
		{"networkingMode", "network|networking|netMode|mirrored"},
		{"localhostForwarding", "localhost|localhostForward|portForwarding"},
		{"guiApplications", "gui|guiApps|wslg"},
		{"gpuSupport", "gpu"},
		{"autoMemoryReclaim", "memoryReclaim|autoReclaim"},
		{"nestedVirtualization", "nested|nestedVirt"},
		{"vmIdleTimeout", "idleTimeout"},
		{"defaultVhdSize", "vhdSize|diskSize"},
		{"sparseVhd", "sparse"},
	};

	for (size_t i = 0; i < COUNT_OF(other_words); i++)
		if (config_is_one_of(name, other_words[i][1]))
			return config_key_named(other_words[i][0]);
	return config_nearest(keys, COUNT_OF(keys), name);
}

bool config_key_is_retired(const char *name)
{
	return config_is_one_of(name, "pageReporting|useWindowsDnsCache");
}

const char *config_section_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (text_equal_nocase(name, keys[i].section))
			return keys[i].section;
	return NULL;
}

bool config_key_is_read_in(const struct config_key *key, const char *section)
{
	static const char *const once_experimental[] = {"networkingMode", "dnsTunneling",
							"firewall", "autoProxy"};

	for (size_t i = 0; i < COUNT_OF(once_experimental); i++)
		if (text_equal(key->name, once_experimental[i]) &&
		    text_equal_nocase(section, "experimental"))
			return true;
	return text_equal_nocase(section, key->section);
}

char *config_key_full_name(const struct config_key *key)
{
	return xformat("%s.%s", key->section, key->name);
}

static json_t *flag_value(const char *text)
{
	if (text_equal(text, "1") || text_equal_nocase(text, "true"))
		return json_true();
	return text_equal(text, "0") || text_equal_nocase(text, "false") ? json_false() : NULL;
}

static json_t *integer_value(const char *text)
{
	char *end;
	long long number = strtoll(text, &end, 0);

	if (!*text || *end)
		return NULL;
	/* Windows' strtol has 32 bits, and WSL takes the limit at which it stops. */
	return json_integer(number > INT_MAX ? INT_MAX : number < INT_MIN ? INT_MIN : number);
}

static json_t *size_value(const char *text)
{
	static const char units[] = "BKMGT";
	char *end;
	unsigned long long bytes = strtoull(text, &end, 10);

	if (!bytes && (text[0] != '0' || end != text + 1))
		return NULL;
	if (*end) {
		const char *unit = strchr(units, *end);

		if (!unit || (end[1] && (unit == units || !text_equal(end + 1, "B"))))
			return NULL;
		bytes <<= 10 * (unit - units);
	}
	return bytes > LLONG_MAX ? json_real((double)bytes) : json_integer((long long)bytes);
}

static json_t *choice_value(const char *choices, const char *text)
{
	AUTO_LIST words = {0};

	list_split(&words, choices, "|");
	for (size_t i = 0; i < words.count; i++)
		if (text_equal_nocase(text, words.items[i]))
			return json_string(words.items[i]);
	return NULL;
}

static bool is_mac_address(const char *text)
{
	if (strlen(text) != 17 || (text[2] != ':' && text[2] != '-'))
		return false;
	for (size_t i = 0; text[i]; i++)
		if (i % 3 == 2 ? text[i] != text[2] : !isxdigit((unsigned char)text[i]))
			return false;
	return true;
}

static bool is_ip_address(const char *text)
{
	for (int part = 0; part < 4; part++) {
		size_t digits = strspn(text, "0123456789");

		if (!digits || digits > 3 || strtol(text, NULL, 10) > 255 ||
		    text[digits] != (part < 3 ? '.' : '\0'))
			return false;
		text += digits + 1;
	}
	return true;
}

static bool is_port_list(const char *text)
{
	AUTO_LIST ports = {0};

	list_split(&ports, text, ",");
	for (size_t i = 0; i < ports.count; i++) {
		long long port = strtoll(ports.items[i], NULL, 10);

		if (port < 1 || port > 65535)
			return false;
	}
	return true;
}

json_t *config_key_value(const struct config_key *key, const char *text)
{
	switch (key->type) {
	case CONFIG_FLAG:
		return flag_value(text);
	case CONFIG_INTEGER:
		return integer_value(text);
	case CONFIG_SIZE:
		return size_value(text);
	case CONFIG_CHOICE:
		return choice_value(key->choices, text);
	case CONFIG_MAC_ADDRESS:
		return is_mac_address(text) ? json_text(text) : NULL;
	case CONFIG_IP_ADDRESS:
		return is_ip_address(text) ? json_text(text) : NULL;
	case CONFIG_PORTS:
		return is_port_list(text) ? json_text(text) : NULL;
	default:
		return json_text(text);
	}
}

static const struct {
	const char *kind;
	const char *wanted;
} refusals[] = {
	[CONFIG_FLAG] = {"bad-bool", "true or false"},
	[CONFIG_INTEGER] = {"bad-int", "a whole number"},
	[CONFIG_SIZE] = {"bad-size", "a whole number followed at once by an upper-case unit, "
				     "as in 4GB or 512MB"},
	[CONFIG_CHOICE] = {"bad-enum", NULL},
	[CONFIG_MAC_ADDRESS] = {"bad-address", "six pairs of hexadecimal digits, "
					       "as in 02:00:00:00:00:01"},
	[CONFIG_IP_ADDRESS] = {"bad-address", "an IPv4 address"},
	[CONFIG_PORTS] = {"bad-int", "ports from 1 to 65535 with commas between"},
};

const char *config_key_problem_kind(const struct config_key *key)
{
	return refusals[key->type].kind;
}

const char *config_key_wants(const struct config_key *key)
{
	return key->choices ? key->choices : refusals[key->type].wanted;
}

#define LEAST_MEMORY_BYTES (256.0 * (1 << 20))
#define LEAST_SIZE_BYTES (1.0 * (1 << 20))

const struct config_mistake config_non_ascii = {
	"non-ascii", "has characters outside ASCII, which WSL cuts to one byte each; "
		     "use a path or name in plain ASCII"};
static const struct config_mistake control_character = {
	"control-character",
	"gets a control character, since WSL reads \\t, \\b and \\n as escapes; "
	"double each backslash"};
static const struct config_mistake semicolon = {
	"semicolon", "includes the ; and all after it, since only # starts a comment"};
static const struct config_mistake tiny_size = {
	"implausible-size", "is too small to be meant; a number without a unit is bytes"};
static const struct config_mistake negative_size = {
	"implausible-size", "is negative, which WSL reads as an enormous size"};
static const struct config_mistake octal = {"octal", "starts with 0, so WSL reads it as octal"};
static const struct config_mistake not_absolute = {
	"bad-path", "is not an absolute Windows path; WSL expands neither %VARIABLES% nor ~, "
		    "and removes only double quotes"};

static const struct config_mistake *mistake_in_characters(const char *text)
{
	for (const char *at = text; *at; at++) {
		if ((unsigned char)*at >= 0x80)
			return &config_non_ascii;
		if (iscntrl((unsigned char)*at))
			return &control_character;
	}
	return text[0] == ';' || strstr(text, " ;") ? &semicolon : NULL;
}

static const struct config_mistake *mistake_in_size(const struct config_key *key, const char *text,
						    double bytes)
{
	double least = text_equal(key->name, "memory") ? LEAST_MEMORY_BYTES : LEAST_SIZE_BYTES;

	if (strchr(text, '-'))
		return &negative_size;
	return bytes > 0 && bytes < least ? &tiny_size : NULL;
}

static bool is_absolute_on_windows(const char *path)
{
	if (isalpha((unsigned char)path[0]) && path[1] == ':')
		return path[2] == '\\' || path[2] == '/';
	return strspn(path, "\\/") >= 2;
}

const struct config_mistake *config_key_mistake(const struct config_key *key, const char *text,
						const json_t *value)
{
	const struct config_mistake *mistake = mistake_in_characters(text);

	if (mistake)
		return mistake;
	switch (key->type) {
	case CONFIG_SIZE:
		return mistake_in_size(key, text, json_number_value(value));
	case CONFIG_INTEGER:
		return text[0] == '0' && isdigit((unsigned char)text[1]) &&
				       json_integer_value(value) != strtoll(text, NULL, 10)
			       ? &octal
			       : NULL;
	case CONFIG_PATH:
		return *text && (!is_absolute_on_windows(text) || text_matches("*%*%*", text))
			       ? &not_absolute
			       : NULL;
	default:
		return NULL;
	}
}
