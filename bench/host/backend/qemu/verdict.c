#include "host/backend/qemu/verdict.h"

#include <string.h>

#include "lib/base/privacy.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/result/console.h"
#include "lib/result/reader.h"

#define MIB (1024.0 * 1024.0)

static struct result *result_from_share(const char *dir)
{
	AUTO_LIST names = {0};

	if (!os_list_dir(dir, &names, NULL) || names.count != 1)
		return NULL;

	AUTO_FREE char *path = path_join(dir, names.items[0]);

	return result_load(path, NULL);
}

static struct result *result_from_console(const struct watch *watch, struct error *error)
{
	const struct buffer *console = &watch->outcome.output;
	AUTO_FRAMES frames = console_decode(buffer_text(console), console->length);
	AUTO_FREE char *last_words = watch_quote(watch, "guestbench-init: status");

	if (frames.count == 0) {
		error_format(error, "the guest delivered no result (%s)",
			     *last_words ? last_words : "it stopped during the run");
		return NULL;
	}

	const struct console_frame *frame = &frames.items[frames.count - 1];

	if (frame->text)
		return result_parse(frame->text, "the console", error);
	error_format(error, "the result on the console is damaged: %s", frame->damage);
	return NULL;
}

static bool check_ending(const struct watch *watch, struct error *error)
{
	AUTO_FREE char *panic = watch_quote(watch, "Kernel panic - not syncing");
	AUTO_FREE char *complaint = watch_complaint(watch);

	if (watch->outcome.end == PROCESS_INTERRUPTED)
		return error_set(error, "interrupted");
	if (watch_saw(watch, SIGN_IMAGE_CUT_SHORT))
		return error_set(error, "the kernel could not unpack the image; it may need more "
					"memory (--set wsl2.memory=SIZE)");
	if (watch_saw(watch, SIGN_PANIC))
		return error_set(error, "%s", panic);
	if (*watch->overdue)
		return error_set(error, "the guest %s", watch->overdue);
	if (watch->outcome.end == PROCESS_EXITED && watch->outcome.status != 0)
		return error_set(error, "QEMU ended with status %d: %s", watch->outcome.status,
				 complaint);
	return watch_saw(watch, SIGN_INIT_STARTED) ||
	       error_set(error, "init never spoke on the serial console; the kernel needs "
				"initramfs support and a serial console");
}

/* The kernel keeps some memory from itself: its code, and a little for every page. */
static bool is_about(double found_bytes, double wanted_bytes)
{
	return found_bytes <= wanted_bytes && found_bytes >= 0.9 * wanted_bytes - 128 * MIB;
}

/*
 * A kernel may add built-in arguments around those given. A result leaves out users' names, and
 * the values of arguments that name a host.
 */
static bool has_arguments(const char *recorded, const char *given)
{
	AUTO_FREE char *nameless = without_user_names(given);
	AUTO_LIST found = {0};
	AUTO_LIST wanted = {0};
	size_t matched = 0;

	list_split(&found, recorded, " \t\n");
	list_split(&wanted, nameless, " \t\n");
	for (size_t i = 0; i < found.count && matched < wanted.count; i++) {
		const char *rest = text_after(wanted.items[matched], found.items[i]);

		if (rest && (!*rest || text_ends_with(found.items[i], "=")))
			matched++;
	}
	return matched == wanted.count;
}

static bool check_guest(const struct launch *launch, const struct result *result,
			struct error *error)
{
	const struct qemu_guest *guest = launch->guest;
	AUTO_FREE char *wanted = launch_cmdline(guest, launch->emulated);
	const char *cmdline = result_fact(result, "kernel.cmdline");
	const char *release = result_fact(result, "kernel.release");
	double cpus = result_fact_number(result, "cpu.count");
	double memory = result_fact_number(result, "memory.total_bytes");

	if (guest->kernel.release && !text_equal(release, guest->kernel.release))
		return error_set(error, "Linux %s booted, not %s", release ? release : "?",
				 guest->kernel.release);
	if (!cmdline || !has_arguments(cmdline, wanted))
		return error_set(error, "the kernel's command line is '%s', not '%s'",
				 cmdline ? cmdline : "", wanted);
	if (cpus != guest->resources.cpus)
		return error_set(error,
				 "the guest could use %g CPUs, not %u (--set wsl2.processors=N)",
				 cpus, guest->resources.cpus);
	if (!is_about(memory, (double)guest->resources.memory_bytes))
		return error_set(
			error,
			"the guest had %.0f MiB of memory, not %.0f (--set wsl2.memory=SIZE)",
			memory / MIB, (double)guest->resources.memory_bytes / MIB);
	return result_fact_flag(result, "boot.new_kernel") ||
	       error_set(error, "the result does not carry the kernel's boot id");
}

/* `run` never heard of a share that did not mount, so its metrics are named after tmpfs's. */
static void skip_dir(struct result *result, const struct request *request, const char *label)
{
	static const char model[] = "/dir=tmpfs";

	for (size_t i = 0, count = result->metric_count; i < count; i++) {
		const struct metric like = result->metrics[i];

		if (!text_ends_with(like.name, model))
			continue;

		int stem = (int)(strlen(like.name) - strlen(model));
		AUTO_FREE char *name = xformat("%.*s/dir=%s", stem, like.name, label);

		if (request_selects(request, name) && !result_find_metric(result, name))
			metric_abandon(result_add_metric(result, name, like.unit, like.better),
				       METRIC_SKIPPED, "the kernel cannot mount a 9p share");
	}
}

static void note_missing_shares(struct result *result, const struct qemu_guest *guest,
				const struct watch *watch)
{
	for (size_t i = 0; i < guest->share_labels.count; i++) {
		AUTO_FREE char *failure = xformat("cannot mount /mnt/" SHARE_TAG_FORMAT ":", i);
		AUTO_FREE char *said = watch_quote(watch, failure);
		const char *label = guest->share_labels.items[i];

		if (!*said)
			continue;
		result_warn(result, "dir=%s was not measured: the kernel needs 9p over virtio",
			    label);
		skip_dir(result, &guest->variant->request, label);
	}
}

static void add_host_findings(struct result *result, const struct launch *launch,
			      const struct watch *watch)
{
	double used_bytes = result_fact_number(result, "start.memory_used_bytes");

	note_missing_shares(result, launch->guest, watch);
	if (watch_saw(watch, SIGN_KERNEL_FAULT))
		result_warn(result, "the kernel reported an oops or a bug during this boot");
	result_set_fact_flag(result, "emulated", launch->emulated);
	result_set_fact(result, "host.accelerator", launch->emulated ? "tcg" : "kvm");
	metric_add_sample(result_add_metric(result, "boot/to-init", "s", BETTER_LOWER),
			  watch->seconds_to[SIGN_INIT_STARTED]);
	if (used_bytes > 0)
		metric_add_sample(
			result_add_metric(result, "boot/memory-used", "MiB", BETTER_LOWER),
			used_bytes / MIB);
}

/* A filter for a directory that this kernel could not mount is no fault of the other variants'. */
static enum boot_end refused_request(const struct watch *watch, struct boot *boot)
{
	AUTO_FREE char *refusal = watch_quote(watch, "guestbench: ");
	AUTO_FREE char *failed_mount = watch_quote(watch, "cannot mount /");
	const char *reason = text_after(refusal, "guestbench: ");

	error_format(&boot->error, "%s%s%s", reason ? reason : "the guest refused the options",
		     *failed_mount ? "; also, the kernel " : "", failed_mount);
	boot->bad_input = !*failed_mount;
	return boot->bad_input ? BOOT_ABORTED : BOOT_FAILED;
}

enum boot_end verdict_of_boot(const struct launch *launch, const struct watch *watch,
			      struct boot *boot)
{
	if (!check_ending(watch, &boot->error))
		return BOOT_FAILED;
	if (watch_saw(watch, SIGN_BAD_REQUEST))
		return refused_request(watch, boot);

	struct result *result = result_from_share(launch->results);

	if (!result)
		result = result_from_console(watch, &boot->error);
	if (!result)
		return BOOT_FAILED;
	if (!check_guest(launch, result, &boot->error)) {
		result_free(result);
		return BOOT_FAILED;
	}
	add_host_findings(result, launch, watch);
	boot->result = result;
	return BOOT_CHECKED;
}
