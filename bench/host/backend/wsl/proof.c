#include "host/backend/wsl/proof.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "host/backend/wsl/wsl_text.h"
#include "lib/base/text.h"

#define CLOCK_TOLERANCE 0.02
/* The host's time also holds the start and the end of wsl.exe. */
#define START_ALLOWANCE_SECONDS 2.0

#define WARNING_START "\nwsl: "
#define NOT_APPLIED "WSL did not apply the configuration; group policy may forbid it"

/* "0-3,6" */
static uint64_t count_cpus(const char *line)
{
	AUTO_LIST ranges = {0};
	uint64_t count = 0;

	list_split(&ranges, line, ",");
	for (size_t i = 0; i < ranges.count; i++) {
		AUTO_LIST ends = {0};
		uint64_t first, last;

		list_split(&ends, ranges.items[i], "-");
		if (ends.count && text_to_u64(ends.items[0], &first) &&
		    text_to_u64(ends.items[ends.count - 1], &last) && first <= last)
			count += last - first + 1;
	}
	return count;
}

static void read_memory(const char *line, struct probe *probe)
{
	AUTO_LIST words = {0};
	uint64_t kibibytes;

	list_split(&words, line, " \t");
	if (words.count > 1 && text_equal(words.items[0], "MemTotal:") &&
	    text_to_u64(words.items[1], &kibibytes))
		probe->memory_bytes = kibibytes << 10;
}

/* A distribution may have its drives elsewhere than under /mnt. */
static void read_mount(const char *line, struct probe *probe)
{
	AUTO_LIST words = {0};

	list_split(&words, line, " ");
	if (words.count < 3 || words.items[1][0] != '/')
		return;

	char *point = words.items[1];
	const char *type = words.items[2];
	const char *letter = strrchr(point, '/') + 1;
	bool is_share =
		text_equal(type, "9p") || text_equal(type, "virtiofs") || text_equal(type, "drvfs");

	probe->has_modules |= strstr(point, "/lib/modules/") != NULL;
	if (letter[0] < 'a' || letter[0] > 'z' || letter[1])
		return;

	struct drive *drive = &probe->drives[letter[0] - 'a'];

	if (text_matches("/mnt/?", point) || (is_share && !*drive->type)) {
		for (char *space = point; (space = strstr(space, "\\040"));) {
			*space++ = ' ';
			memmove(space, space + 3, strlen(space + 3) + 1);
		}
		snprintf(drive->type, sizeof(drive->type), "%s", type);
		snprintf(drive->point, sizeof(drive->point), "%s", point);
	}
}

/* The tunnel is a server on port 53 of an address that is not 127.x.x.x or 0.0.0.0. */
static void read_socket(const char *line, struct probe *probe)
{
	AUTO_LIST words = {0};

	list_split(&words, line, " ");

	const char *local = words.count > 1 ? words.items[1] : "";

	if (text_ends_with(local, ":0035") && !text_ends_with(local, "7F:0035") &&
	    !text_after(local, "00000000"))
		probe->dns_tunneling = ANSWER_YES;
	else if (probe->dns_tunneling == CANNOT_TELL)
		probe->dns_tunneling = ANSWER_NO;
}

static void read_cpu_flags(const char *line, struct probe *probe)
{
	AUTO_LIST flags = {0};

	list_split(&flags, line, " \t");
	probe->nested_virtualization = list_contains(&flags, "vmx") || list_contains(&flags, "svm")
					       ? ANSWER_YES
					       : ANSWER_NO;
}

/* A newer WSL calls virtioproxy consomme. */
static const char *usual_mode_name(const char *mode)
{
	return text_equal(mode, "consomme") ? "virtioproxy" : mode;
}

static void read_line(const char *file, const char *line, struct probe *probe)
{
	struct kernel_banner banner;

	if (text_ends_with(file, "/version") && kernel_banner_parse(line, &banner))
		probe->kernel = banner;
	else if (text_ends_with(file, "/boot_id"))
		snprintf(probe->boot_id, sizeof(probe->boot_id), "%s", line);
	else if (text_ends_with(file, "/cmdline"))
		snprintf(probe->cmdline, sizeof(probe->cmdline), "%s", line);
	else if (text_ends_with(file, "/online"))
		probe->cpus = count_cpus(line);
	else if (text_ends_with(file, "/meminfo"))
		read_memory(line, probe);
	else if (text_ends_with(file, "/mounts"))
		read_mount(line, probe);
	else if (text_ends_with(file, "/cpuinfo") && text_after(line, "flags"))
		read_cpu_flags(line, probe);
	else if (text_ends_with(file, "/udp"))
		read_socket(line, probe);
	else if (text_ends_with(file, "/swiotlb_size"))
		probe->swiotlb_bytes = strtoull(line, NULL, 0);
	else if (text_ends_with(file, "/wslinfo") && !line[strspn(line, LETTERS_AND_DIGITS)])
		snprintf(probe->networking, sizeof(probe->networking), "%s", usual_mode_name(line));
}

bool probe_parse(const char *output, struct probe *probe)
{
	AUTO_FREE char *copy = xstrdup(output);
	char *cursor = copy;
	const char *file = "";

	*probe = (struct probe){0};
	for (const char *line; (line = text_next_line(&cursor));) {
		if (text_after(line, "== /"))
			file = line;
		else if (*line)
			read_line(file, line, probe);
	}
	/* In other modes the tunnel, if there is one, is on Windows. */
	if (!text_equal(probe->networking, "nat") && !text_equal(probe->networking, "mirrored"))
		probe->dns_tunneling = CANNOT_TELL;
	return *probe->kernel.release;
}

static bool check_kernel(const struct kernel_banner *found, const struct kernel_banner *wanted,
			 struct error *error)
{
	if (!wanted || kernel_banner_equal(found, wanted))
		return true;
	return error_set(error,
			 "the kernel is %s %s, not the build in --kernel, %s %s: " NOT_APPLIED,
			 found->release, found->version, wanted->release, wanted->version);
}

static bool check_flag(const json_t *asked, const char *key, enum answer found, struct error *error)
{
	const json_t *value = json_object_get(asked, key);

	return !value || found == CANNOT_TELL || json_is_true(value) == (found == ANSWER_YES) ||
	       error_set(
		       error,
		       "%s is %s in the guest; this machine or its policy may not allow otherwise",
		       key, found == ANSWER_YES ? "on" : "off");
}

static bool check_settings(const struct probe *probe, const json_t *asked, struct error *error)
{
	const char *mode = json_string_value(json_object_get(asked, "wsl2.networkingMode"));

	if (mode && *probe->networking && !text_equal(usual_mode_name(mode), probe->networking))
		return error_set(error,
				 "WSL fell back to networkingMode=%s, from %s, which this Windows "
				 "or kernel may lack",
				 probe->networking, mode);
	if (json_integer_value(json_object_get(asked, "experimental.swiotlb")) &&
	    !probe->swiotlb_bytes)
		return error_set(error, "the kernel made no pool for experimental.swiotlb; use a "
					"newer one of Microsoft's");
	return check_flag(asked, "wsl2.nestedVirtualization", probe->nested_virtualization,
			  error) &&
	       check_flag(asked, "wsl2.dnsTunneling", probe->dns_tunneling, error);
}

bool probe_check(const struct probe *probe, const struct wanted_guest *wanted, struct error *error)
{
	/* The capital M is WSL's own test. */
	unsigned version = strstr(probe->kernel.release, "Microsoft") ? 1 : 2;

	if (version != wanted->wsl_version)
		return error_set(error, "the guest runs on WSL%u (%s), not WSL%u", version,
				 probe->kernel.release, wanted->wsl_version);
	if (version == 2 && !*probe->boot_id)
		return error_set(error, "the guest has no boot id, so nothing shows a new boot");
	return check_kernel(&probe->kernel, wanted->kernel, error) &&
	       check_settings(probe, wanted->asked, error);
}

static bool check_drive(const struct drive *drive, char letter, const json_t *asked,
			struct error *error)
{
	const json_t *virtiofs = json_object_get(asked, "wsl2.virtiofs");
	const char *transport = json_is_true(virtiofs) ? "virtiofs" : "9p";

	if (!*drive->type)
		return error_set(
			error,
			"WSL did not mount drive %c:. It needs /bin/mount in the "
			"distribution, automount on in /etc/wsl.conf, and wsl2.safeMode off",
			letter);
	return !virtiofs || text_equal(drive->type, transport) ||
	       error_set(error, "%s is mounted by %s, not %s, which this WSL or kernel may lack",
			 drive->point, drive->type, transport);
}

char *probe_guest_path(const struct probe *probe, const struct wanted_guest *wanted,
		       const char *windows_path, struct error *error)
{
	AUTO_FREE char *usual = wsl_guest_path(windows_path);
	const char *letter = usual ? usual + strlen("/mnt/") : NULL;

	if (!letter) {
		error_format(error, "%s is not on a drive", windows_path);
		return NULL;
	}

	const struct drive *drive = &probe->drives[*letter - 'a'];

	return check_drive(drive, windows_path[0], wanted->asked, error)
		       ? xformat("%s%s", drive->point, letter + 1)
		       : NULL;
}

void probe_record(const struct probe *probe, char drive, struct result *result)
{
	result_set_fact(result, "wsl.drives",
			probe->drives[tolower((unsigned char)drive) - 'a'].type);
	result_set_fact(result, "wsl.networking", *probe->networking ? probe->networking : NULL);
	result_set_fact_flag(result, "wsl.modules", probe->has_modules);
	if (probe->nested_virtualization != CANNOT_TELL)
		result_set_fact_flag(result, "wsl.nested_virtualization",
				     probe->nested_virtualization == ANSWER_YES);
	if (probe->dns_tunneling != CANNOT_TELL)
		result_set_fact_flag(result, "wsl.dns_tunneling",
				     probe->dns_tunneling == ANSWER_YES);
	if (probe->swiotlb_bytes)
		result_set_fact_integer(result, "wsl.swiotlb_bytes",
					(long long)probe->swiotlb_bytes);
}

/* Only the first line of a warning has the prefix. */
void wsl_collect_warnings(const char *errors, struct string_list *warnings)
{
	AUTO_FREE char *copy = xformat("\n%s", errors);

	for (char *start = strstr(copy, WARNING_START);
	     start && warnings->count < WSL_WARNING_LIMIT;) {
		char *next = strstr(start + 1, WARNING_START);
		AUTO_FREE char *whole =
			xstrndup(start, next ? (size_t)(next - start) : strlen(start));
		AUTO_LIST lines = {0};

		list_split(&lines, whole, "\n");

		AUTO_FREE char *warning = list_join(&lines, " ");

		if (!list_contains(warnings, warning))
			list_add(warnings, warning);
		start = next;
	}
}

static bool holds_word(const char *text, const char *word)
{
	while (*text) {
		size_t length = strspn(text, LETTERS_AND_DIGITS);

		if (length == strlen(word) && text_after_nocase(text, word))
			return true;
		text += length ? length : 1;
	}
	return false;
}

bool proof_check_warnings(const struct string_list *warnings, const struct wanted_guest *wanted,
			  struct error *error)
{
	for (size_t i = 0; i < wanted->settings->count; i++) {
		const char *setting = wanted->settings->items[i];
		AUTO_FREE char *name = xstrndup(setting, strcspn(setting, "="));
		const char *dot = strchr(name, '.');

		for (size_t j = 0; dot && j < warnings->count; j++)
			if (holds_word(warnings->items[j], dot + 1))
				return error_set(error, "WSL did not take --set %s. It said: %s",
						 setting, warnings->items[j]);
	}
	return true;
}

bool proof_check_result(const struct result *result, const struct probe *probe,
			const struct wanted_guest *wanted, struct error *error)
{
	const char *platform = result_fact(result, "platform");

	if (!text_equal(platform, wanted->wsl_version == 1 ? "wsl1" : "wsl2"))
		return error_set(error, "the result is from the platform %s, not wsl%u",
				 platform ? platform : "(none)", wanted->wsl_version);
	if (wanted->wsl_version == 2 && !text_equal(result->boot_id, probe->boot_id))
		return error_set(error, "the VM started again after it was checked, with other "
					"settings. Run no `wsl --shutdown` meanwhile");
	return true;
}

void proof_compare_clocks(struct result *result, double host_seconds)
{
	double guest_seconds = result_fact_number(result, "run.elapsed_s");

	result_set_fact_real(result, "run.host_elapsed_s", host_seconds);
	if (guest_seconds > host_seconds * (1 + CLOCK_TOLERANCE) ||
	    guest_seconds < host_seconds * (1 - CLOCK_TOLERANCE) - START_ALLOWANCE_SECONDS)
		result_warn_of(result, WARNING_HOST_CLOCK,
			       "the guest counted %.1f s while Windows counted %.1f s, so its "
			       "times may be off by as much; keep Windows awake, and boot again",
			       guest_seconds, host_seconds);
}
