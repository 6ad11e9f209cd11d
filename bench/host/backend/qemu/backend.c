/* Boots the image as the initramfs of a QEMU guest. docs/qemu.md describes the machine. */
#include "host/plan/backend.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/backend/qemu/accelerator.h"
#include "host/backend/qemu/tool.h"
#include "host/backend/qemu/verdict.h"
#include "host/plan/hosted/guest.h"
#include "host/plan/hosted/workspace.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/log.h"

/* Without --deadline. A full run prints often, however long it takes. */
#define TO_INIT_SECONDS 180.0
#define SILENCE_SECONDS 1800.0

struct session {
	const struct plan *plan;
	struct workspace workspace;
	/* One file for all variants, since an image can be large: each boot rewrites its end. */
	char *initramfs;
	off_t image_bytes;
	struct qemu_guest *guests;
	char *hypervisor;
	bool emulated;
	char *engine;
};

static bool find_hypervisor(struct session *session, enum architecture architecture,
			    struct error *error)
{
	AUTO_LIST arguments = {0};
	AUTO_OUTCOME outcome = {0};

	list_add_many(&arguments, launch_program(architecture), "--version", NULL);
	if (!os_run(&(struct process){.arguments = arguments.items, .deadline_seconds = 60},
		    &outcome, error))
		return error_set(error, "%s; install the package %s", error->message,
				 architecture == ARCH_X86_64 ? "qemu-system-x86"
							     : "qemu-system-arm");

	const char *version = text_after(buffer_text(&outcome.output), "QEMU emulator version ");

	if (!version)
		return error_set(error, "%s does not tell its version", arguments.items[0]);
	session->hypervisor = xformat("QEMU %.*s", (int)strcspn(version, "\n"), version);
	return true;
}

/* The archive and its unpacked files are in memory together, and the root may fill only half. */
static bool check_room(const struct session *session, const struct qemu_guest *guest,
		       struct error *error)
{
	uint64_t needed_bytes = (uint64_t)session->image_bytes * 5 / 2 + (128U << 20);

	return guest->resources.memory_bytes >= needed_bytes ||
	       error_set(error, "%s needs %llu MiB of memory to boot (--set wsl2.memory=SIZE)",
			 session->plan->image, (unsigned long long)(needed_bytes >> 20) + 1);
}

static bool prepare_guests(struct session *session, struct error *error)
{
	for (size_t i = 0; i < session->plan->variant_count; i++) {
		AUTO_FREE char *overlay = xformat("%s/variant-%zu", session->workspace.path, i);

		if (!qemu_guest_prepare(&session->plan->variants[i], overlay,
					session->workspace.path, &session->guests[i], error))
			return false;
	}
	return true;
}

static bool prepare_image(struct session *session, struct error *error)
{
	const struct plan *plan = session->plan;
	AUTO_FREE char *root = path_join(session->workspace.path, "root");
	enum architecture architecture;
	struct stat archive;

	session->initramfs = path_join(session->workspace.path, "initramfs");
	if (!initramfs_from_image(plan->image, root, session->initramfs, &architecture, error))
		return false;
	if (stat(session->initramfs, &archive) != 0)
		return error_set(error, "%s: %s", session->initramfs, strerror(errno));
	session->image_bytes = archive.st_size;
	for (size_t i = 0; i < plan->variant_count; i++)
		if (!initramfs_suits(plan->image, architecture, &session->guests[i].kernel,
				     error) ||
		    !check_room(session, &session->guests[i], error))
			return false;
	return find_hypervisor(session, architecture, error);
}

static bool close_session(void *opened, struct error *error)
{
	struct session *session = opened;
	bool removed = workspace_remove(&session->workspace, error);

	for (size_t i = 0; i < session->plan->variant_count; i++)
		qemu_guest_free(&session->guests[i]);
	free(session->guests);
	free(session->initramfs);
	free(session->hypervisor);
	free(session->engine);
	free(session);
	return removed;
}

static void *open_session(const struct plan *plan, struct error *error)
{
	struct session *session = xcalloc(1, sizeof(*session));

	session->plan = plan;
	session->guests = xcalloc(plan->variant_count, sizeof(*session->guests));
	if (!workspace_make(&session->workspace, "qemu", NULL, NULL, error) ||
	    !prepare_guests(session, error) || !prepare_image(session, error)) {
		close_session(session, NULL);
		return NULL;
	}
	session->emulated = accelerator_is_emulation(plan, session->guests);
	return session;
}

static const struct qemu_guest *guest_of(const struct session *session,
					 const struct variant *variant)
{
	return &session->guests[variant - session->plan->variants];
}

/* With the hashes, since the plan knows nothing of a kernel or modules that were found for it. */
static const char *name_engine(void *opened, const struct variant *variant)
{
	struct session *session = opened;
	const struct qemu_guest *guest = guest_of(session, variant);

	free(session->engine);
	session->engine = xformat("%s, %s, kernel %.12s, modules %.12s", session->hypervisor,
				  session->emulated ? "tcg" : "kvm", guest->kernel.hash.hex,
				  guest->modules_hash.hex);
	return session->engine;
}

static void describe(void *opened)
{
	const struct session *session = opened;

	for (size_t i = 0; i < session->plan->variant_count; i++) {
		const struct qemu_guest *guest = &session->guests[i];
		struct launch launch = {guest,	session->emulated, "INITRAMFS",
					"DISK", "RESULTS",	   {0}};
		AUTO_LIST arguments = {0};

		for (size_t share = 0; share < guest->share_labels.count; share++)
			list_addf(&launch.shares, "SHARE-%s", guest->share_labels.items[share]);
		launch_arguments(&launch, &arguments);
		list_free(&launch.shares);
		printf("%s, with %s%s:\n ", guest->variant->name,
		       guest->kernel.modules ? "modules from " : "no modules",
		       guest->kernel.modules ? guest->kernel.modules : "");
		for (size_t word = 0; word < arguments.count; word++) {
			AUTO_FREE char *quoted = text_shell_quote(arguments.items[word]);

			printf(" %s", quoted);
		}
		putchar('\n');
	}
}

/* Tables are written now, or a kernel thread would write them while the suite measures. */
static bool make_disk(const char *path, struct error *error)
{
	return tool_run(error, path,
			": >\"$1\" && mke2fs -q -F -t ext4 -b 4096 -I 256 -J size=128 "
			"-E lazy_itable_init=0,lazy_journal_init=0,root_owner=0:0 \"$1\" 16G",
			path, NULL);
}

/* Every boot starts from a new disk and empty shares. */
static bool make_files(const struct session *session, struct launch *launch,
		       struct workspace *holders, struct error *error)
{
	const struct string_list *parents = &launch->guest->share_parents;

	for (size_t i = 0; i < parents->count; i++) {
		if (!workspace_make_in(&holders[i], parents->items[i], "share", error))
			return false;
		list_addf(&launch->shares, "%s/files", holders[i].path);
		if (!os_make_dirs(launch->shares.items[i], error))
			return false;
	}
	if (truncate(session->initramfs, session->image_bytes) != 0)
		return error_set(error, "%s: %s", session->initramfs, strerror(errno));
	/* Written back now, so that the host does not do it during the boot. */
	return initramfs_append(launch->guest->overlay, session->initramfs, error) &&
	       tool_run(error, session->initramfs, "sync \"$1\"", session->initramfs, NULL) &&
	       os_make_dirs(launch->results, error) && make_disk(launch->disk, error);
}

static void remove_or_warn(const char *path)
{
	struct error error;

	if (!os_remove(path, &error))
		log_warning("%s", error.message);
}

static void remove_files(struct launch *launch, struct workspace *holders)
{
	struct error error;

	for (size_t i = 0; i < launch->guest->share_parents.count; i++)
		if (!workspace_remove(&holders[i], &error))
			log_warning("%s", error.message);
	remove_or_warn(launch->disk);
	remove_or_warn(launch->results);
	list_free(&launch->shares);
	free(launch->disk);
	free(launch->results);
}

static enum boot_end run_guest(const struct session *session, const struct launch *launch,
			       struct boot *boot)
{
	struct watch_limits limits = {.whole_seconds = session->plan->deadline_seconds};
	AUTO_LIST arguments = {0};
	AUTO_WATCH watch = {0};

	if (limits.whole_seconds <= 0)
		limits = (struct watch_limits){0, TO_INIT_SECONDS, SILENCE_SECONDS};
	launch_arguments(launch, &arguments);
	if (!watch_run(&arguments, limits, &watch, &boot->error))
		return BOOT_ABORTED;
	buffer_append(&boot->console, buffer_text(&watch.outcome.output),
		      watch.outcome.output.length);
	buffer_add(&boot->console, buffer_text(&watch.outcome.errors));

	enum boot_end end = verdict_of_boot(launch, &watch, boot);

	if (end == BOOT_CHECKED) {
		copy_machine_id(boot->result);
		result_set_fact(boot->result, "host.hypervisor", session->hypervisor);
	}
	return end;
}

/* QEMU reads the file anew for each boot, and a build may have replaced it since it was hashed. */
static bool check_kernel(const struct kernel *kernel, struct error *error)
{
	struct hash now;

	return os_hash_file(kernel->path, &now, error) &&
	       (text_equal(now.hex, kernel->hash.hex) ||
		error_set(error,
			  "%s has changed since the plan began. Boot a copy that no build replaces",
			  kernel->path));
}

static enum boot_end boot_guest(void *opened, struct boot *boot)
{
	const struct session *session = opened;
	struct launch launch = {
		.guest = guest_of(session, boot->variant),
		.emulated = session->emulated,
		.initramfs = session->initramfs,
		.disk = path_join(session->workspace.path, "disk"),
		.results = path_join(session->workspace.path, "results"),
	};
	AUTO_FREE struct workspace *holders =
		xcalloc(launch.guest->share_parents.count, sizeof(*holders));
	enum boot_end end = make_files(session, &launch, holders, &boot->error) &&
					    check_kernel(&launch.guest->kernel, &boot->error)
				    ? run_guest(session, &launch, boot)
				    : BOOT_ABORTED;

	remove_files(&launch, holders);
	return end;
}

BACKEND(.name = "qemu", .options = "--kernel --modules --cmdline --set --accel",
	.open = open_session, .engine = name_engine, .describe = describe, .boot = boot_guest,
	.close = close_session)
