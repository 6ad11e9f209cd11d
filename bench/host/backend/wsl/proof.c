#include "host/backend/wsl/proof.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"

#define CLOCK_TOLERANCE 0.02
/* The host's time also holds the start and the end of wsl.exe. */
#define START_ALLOWANCE_SECONDS 2.0

#define NOT_APPLIED "WSL did not apply the configuration; group policy may forbid it"
#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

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

static void read_mount(const char *line, struct probe *probe)
{
	AUTO_LIST words = {0};

	list_split(&words, line, " ");

	const char *letter = words.count > 2 ? text_after(words.items[1], "/mnt/") : NULL;

	if (letter && letter[0] >= 'a' && letter[0] <= 'z' && !letter[1])
		snprintf(probe->drive_types[letter[0] - 'a'], sizeof(probe->drive_types[0]), "%s",
			 words.items[2]);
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

bool probe_check_drive(const struct probe *probe, const struct wanted_guest *wanted, char letter,
		       struct error *error)
{
	const char *transport = wanted->virtiofs ? "virtiofs" : "9p";
	const char *type = probe->drive_types[letter - 'a'];

	if (!*type)
		return error_set(error,
				 "WSL did not mount /mnt/%c. Run `wsl --update`, and leave "
				 "wsl2.safeMode off",
				 letter);
	return wanted->wsl_version == 1 || text_equal(type, transport) ||
	       error_set(error,
			 "/mnt/%c is mounted by %s, not %s. This WSL or kernel may "
			 "lack that transport: run `wsl --update`",
			 letter, type, transport);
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
	return check_kernel(&probe->kernel, wanted->kernel, error);
}

void wsl_collect_warnings(const char *errors, struct string_list *warnings)
{
	AUTO_FREE char *copy = xstrdup(errors);
	char *cursor = copy;

	for (const char *line; (line = text_next_line(&cursor));)
		if (text_after(line, "wsl: ") && warnings->count < WSL_WARNING_LIMIT &&
		    !list_contains(warnings, line))
			list_add(warnings, line);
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
