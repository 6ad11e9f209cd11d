/*
 * Boots the image as the initramfs of a QEMU guest. docs/kernels.md describes the machine.
 *
 * The initramfs is the image, then the variant's modules, then the boot's orders for init. An image
 * can be large, so all boots use one file, and each rewrites its end.
 */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/backend/linux.h"
#include "host/backend/qemu/machine.h"
#include "lib/base/text.h"
#include "lib/message.h"
#include "lib/os/file.h"
#include "lib/os/log.h"
#include "lib/os/process.h"
#include "lib/os/system.h"

/* The kernel keeps 2,048 bytes, and our own arguments come first. */
#define CMDLINE_BYTE_LIMIT 1900U
/* As WSL mounts a Windows drive. */
#define SHARE_OPTIONS "trans=virtio,version=9p2000.L,msize=65536,cache=mmap"

struct guest {
	struct kernel kernel;
	char *overlay;
	struct hash modules_hash;
	/* Its last boot never reached init. */
	bool stalled;
};

struct session {
	const struct plan *plan;
	struct os_scratch workspace;
	char *initramfs;
	off_t image_bytes;
	enum architecture architecture;
	char *hypervisor;
	enum accelerator accelerator;
	char *engine;
	struct guest guests[VARIANT_LIMIT];

	/* Of the boot under way. */
	struct qemu_machine machine;
	struct qemu_run run;
	char *cmdline;
	/* By the index of the bind: the guest sees only a new directory inside the user's. */
	struct os_scratch *holders;
};

static struct guest *guest_of(struct session *session, const struct variant *variant)
{
	return &session->guests[variant - session->plan->variants];
}

static struct qemu_machine machine_of(struct session *session, const struct variant *variant)
{
	return (struct qemu_machine){.variant = variant,
				     .kernel = &guest_of(session, variant)->kernel,
				     .accelerator = session->accelerator};
}

static void guest_free(struct guest *guest)
{
	kernel_free(&guest->kernel);
	free(guest->overlay);
	*guest = (struct guest){0};
}

static bool close_session(void *opened, struct error *error)
{
	struct session *session = opened;
	bool removed = os_scratch_remove(&session->workspace, NULL, NULL, error);

	for (size_t i = 0; i < VARIANT_LIMIT; i++)
		guest_free(&session->guests[i]);
	free(session->initramfs);
	free(session->hypervisor);
	free(session->engine);
	free(session);
	return removed;
}

static bool prepare_image(struct session *session, struct error *error)
{
	AUTO_FREE char *root = path_join(session->workspace.path, "root");
	struct stat archive;

	session->initramfs = path_join(session->workspace.path, "initramfs");
	if (!initramfs_from_image(session->plan->image, root, session->initramfs,
				  &session->architecture, error))
		return false;
	if (stat(session->initramfs, &archive) != 0)
		return error_set(error, "%s: %s", session->initramfs, strerror(errno));
	session->image_bytes = archive.st_size;
	session->hypervisor = qemu_version(session->architecture, error);
	return session->hypervisor != NULL;
}

static void *open_session(const struct plan *plan, struct error *error)
{
	struct session *session = xcalloc(1, sizeof(*session));

	session->plan = plan;
	session->accelerator = plan->accelerator;
	if (workspace_make(&session->workspace, "qemu", NULL, NULL, error) &&
	    prepare_image(session, error))
		return session;
	close_session(session, NULL);
	return NULL;
}

static const char *workspace_path(void *opened)
{
	return ((struct session *)opened)->workspace.path;
}

static bool check_dirs(const struct request *request, struct error *error)
{
	for (size_t i = 0; i < request->dir_labels.count; i++) {
		const char *label = request->dir_labels.items[i];
		const char *path = request->dir_paths.items[i];

		if (text_equal(label, "root") || text_equal(label, "tmpfs"))
			return error_set(error,
					 "--dir %s=%s: with QEMU, %s is inside the guest; choose "
					 "another label",
					 label, path, label);
		if (os_path_kind(path) != PATH_DIR || access(path, W_OK | X_OK) != 0)
			return error_set(error,
					 "--dir %s=%s: not a directory that you can write to",
					 label, path);
	}
	return true;
}

/* The archive and its unpacked files are in memory together, and the root may fill only half. */
static bool check_room(const struct session *session, const struct variant *variant,
		       struct error *error)
{
	uint64_t needed_bytes = (uint64_t)session->image_bytes * 5 / 2 + (128U << 20);

	return variant->resources.memory_bytes >= needed_bytes ||
	       error_set(error, "%s needs %llu MiB of memory to boot (--memory SIZE)",
			 session->plan->image, (unsigned long long)(needed_bytes >> 20) + 1);
}

static bool prepare_variant(void *opened, struct variant *variant, struct error *error)
{
	struct session *session = opened;
	struct guest *guest = guest_of(session, variant);
	AUTO_FREE char *dir =
		xformat("%s/variant-%td", session->workspace.path, guest - session->guests);

	/* A variant that was refused leaves its place to the next. */
	guest_free(guest);
	guest->overlay = path_join(dir, "overlay");
	if (strlen(variant->cmdline) > CMDLINE_BYTE_LIMIT)
		return error_set(error, "--cmdline: the limit is %u bytes", CMDLINE_BYTE_LIMIT);
	return check_dirs(&variant->request, error) && check_room(session, variant, error) &&
	       os_remove(dir, error) && os_make_dirs(dir, error) &&
	       kernel_open(variant->kernel, variant->modules, dir, &guest->kernel, error) &&
	       initramfs_suits(session->plan->image, session->architecture, &guest->kernel,
			       error) &&
	       modules_stage(&guest->kernel, QEMU_MODULES, guest->overlay, &guest->modules_hash,
			     error);
}

/* Once for all variants, since those that ran in different ways could not be compared. */
static enum accelerator choose_accelerator(struct session *session)
{
	AUTO_LIST tried = {0};
	struct error reason = {""};

	if (session->plan->dry_run)
		return access("/dev/kvm", R_OK | W_OK) == 0 ? ACCEL_KVM : ACCEL_TCG;
	/* Each kernel gets a try, so that a broken one does not put the others under emulation. */
	for (size_t i = 0; i < VARIANT_LIMIT && session->guests[i].overlay; i++) {
		struct qemu_machine machine = machine_of(session, &session->plan->variants[i]);

		if (list_contains(&tried, machine.kernel->hash.hex))
			continue;
		list_add(&tried, machine.kernel->hash.hex);
		machine.accelerator = ACCEL_KVM;
		if (qemu_try_kvm(&machine, session->plan->deadline_seconds, &reason) ||
		    os_interruption())
			return ACCEL_KVM;
	}
	log_warning("%s. The guests are emulated, so their figures do not show the hardware's "
		    "speed. --accel tcg skips this trial.",
		    reason.message);
	return ACCEL_TCG;
}

/* With the hashes, since the plan knows nothing of a kernel or modules that were found for it. */
static const char *name_engine(void *opened, const struct variant *variant)
{
	struct session *session = opened;
	const struct guest *guest = guest_of(session, variant);

	if (session->accelerator == ACCEL_AUTO)
		session->accelerator = choose_accelerator(session);
	free(session->engine);
	session->engine = xformat("%s, %s, kernel %.12s, modules %.12s", session->hypervisor,
				  accelerator_name(session->accelerator), guest->kernel.hash.hex,
				  guest->modules_hash.hex);
	return session->engine;
}

static void describe_variant(struct session *session, const struct variant *variant)
{
	struct qemu_machine machine = machine_of(session, variant);
	struct kernel kernel = *machine.kernel;
	AUTO_LIST arguments = {0};

	kernel.image = kernel.path;
	machine.kernel = &kernel;
	machine.initramfs = "INITRAMFS";
	machine.disk = "DISK";
	machine.results = "RESULTS";
	list_add(&machine.shares, "SHARE-host");
	for (size_t i = 0; i < variant->request.dir_labels.count; i++)
		if (!text_equal(variant->request.dir_labels.items[i], "host"))
			list_addf(&machine.shares, "SHARE-%s",
				  variant->request.dir_labels.items[i]);
	qemu_arguments(&machine, &arguments);
	list_free(&machine.shares);
	printf("%s, with %s%s:\n ", variant->name, kernel.modules ? "modules from " : "no modules",
	       kernel.modules ? kernel.modules : "");
	for (size_t i = 0; i < arguments.count; i++) {
		AUTO_FREE char *quoted = text_shell_quote(arguments.items[i]);

		printf(" %s", quoted);
	}
	putchar('\n');
}

static void describe(void *opened)
{
	struct session *session = opened;

	for (size_t i = 0; i < session->plan->variant_count; i++)
		describe_variant(session, &session->plan->variants[i]);
}

static bool start_machine(void *opened, struct boot *boot)
{
	struct session *session = opened;

	session->machine = machine_of(session, boot->variant);
	session->run = (struct qemu_run){0};
	session->holders = xcalloc(boot->bind_count, sizeof(*session->holders));
	boot->cmdline = session->cmdline = qemu_cmdline(&session->machine);
	boot->release = session->machine.kernel->release;
	boot->result_on_console = true;
	/* Init adds each with its mount, so no directory in memory is measured in a share's name.
	 */
	for (size_t i = 0; i < boot->bind_count; i++) {
		free(boot->binds[i].guest_path);
		boot->binds[i].guest_path = i == BIND_INPUTS ? xstrdup("/machine/inputs") : NULL;
	}
	return true;
}

static bool make_shares(struct session *session, struct boot *boot, struct buffer *volumes)
{
	struct string_list *shares = &session->machine.shares;

	buffer_add(volumes,
		   RESULTS_TAG "\t/mnt/results\t9p\t" SHARE_OPTIONS "\t0\t--out=/mnt/results\n");
	for (size_t i = BIND_MEASURED; i < boot->bind_count; i++) {
		AUTO_FREE char *parent = os_absolute_path(boot->binds[i].host_path);
		AUTO_FREE char *tag = xformat(SHARE_TAG_FORMAT, shares->count);

		if (!workspace_make_in(&session->holders[i], parent, "share", &boot->error))
			return false;
		list_addf(shares, "%s/files", session->holders[i].path);
		if (!os_make_dirs(shares->items[shares->count - 1], &boot->error))
			return false;
		buffer_printf(volumes, "%s\t/mnt/%s\t9p\t" SHARE_OPTIONS "\t0\t--dir=%s=/mnt/%s\n",
			      tag, tag, boot->binds[i].label, tag);
	}
	return true;
}

static bool write_order(const char *overlay, const char *path, const struct buffer *bytes,
			struct error *error)
{
	AUTO_FREE char *file = xformat("%s%s", overlay, path);

	return os_write_file(file, buffer_text(bytes), bytes->length, REPLACE_EXISTING, error);
}

static bool write_orders(struct session *session, struct boot *boot, const char *overlay)
{
	const struct bind *inputs = &boot->binds[BIND_INPUTS];
	AUTO_FREE char *inputs_place = xformat("%s%s", overlay, inputs->guest_path);
	AUTO_FREE char *machine_dir = path_parent(inputs_place);
	static const char suite[] = "/bin/guestbench\0run";
	struct error *error = &boot->error;
	AUTO_BUFFER volumes = {0};
	AUTO_BUFFER command = {0};

	buffer_append(&command, suite, sizeof(suite));
	for (size_t i = 0; i < boot->arguments.count; i++)
		buffer_append(&command, boot->arguments.items[i],
			      strlen(boot->arguments.items[i]) + 1);
	buffer_add(&volumes, "/dev/vda\t/var/tmp\text4\t-\t0\t--dir=root=/var/tmp\n");
	return make_shares(session, boot, &volumes) && os_make_dirs(machine_dir, error) &&
	       os_rename(inputs->host_path, inputs_place, KEEP_EXISTING, error) &&
	       write_order(overlay, "/machine/volumes", &volumes, error) &&
	       write_order(overlay, "/machine/command", &command, error) &&
	       write_order(overlay, MESSAGES_FILE, &(struct buffer){0}, error);
}

/* It is written back now, so that the host does not do it during the boot. */
static bool finish_initramfs(struct session *session, struct boot *boot)
{
	AUTO_FREE char *overlay = path_join(boot->dir, "overlay");
	const char *archive = session->initramfs;

	if (truncate(archive, session->image_bytes) != 0)
		return error_set(&boot->error, "%s: %s", archive, strerror(errno));
	return write_orders(session, boot, overlay) &&
	       initramfs_append(guest_of(session, boot->variant)->overlay, archive, &boot->error) &&
	       initramfs_append(overlay, archive, &boot->error) &&
	       tool_call(NULL, &boot->error, "sync", archive, NULL);
}

/* Tables are written now, or a kernel thread would write them while the suite measures. */
static bool make_disk(const char *path, struct error *error)
{
	return tool_script(error, path,
			   ": >\"$1\" && mke2fs -q -F -t ext4 -b 4096 -I 256 -J size=128 "
			   "-E lazy_itable_init=0,lazy_journal_init=0,root_owner=0:0 \"$1\" 16G",
			   path, NULL);
}

static bool run_machine(void *opened, struct boot *boot)
{
	struct session *session = opened;
	struct guest *guest = guest_of(session, boot->variant);
	AUTO_FREE char *disk = path_join(boot->dir, "disk");

	session->machine.initramfs = session->initramfs;
	session->machine.disk = disk;
	session->machine.results = boot->binds[BIND_RESULTS].host_path;
	if (!finish_initramfs(session, boot) || !make_disk(disk, &boot->error)) {
		boot->end = BOOT_ABORTED;
		return false;
	}

	bool ran =
		qemu_run(&session->machine, session->plan->deadline_seconds, boot, &session->run);

	/* A sound kernel stalls now and then as its CPUs start. Twice in a row is no chance. */
	if (session->run.stalled && !guest->stalled)
		boot->end = BOOT_DISCARDED;
	guest->stalled = session->run.stalled;
	return ran;
}

/* `run` never heard of a share that did not mount, so its metrics are named after tmpfs's. */
static void skip_dir(struct result *result, const struct request *request, const char *label)
{
	static const char model[] = "/dir=tmpfs";

	result_warn(result, "dir=%s was not measured: the kernel needs 9p over virtio", label);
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

static bool add_findings(void *opened, struct boot *boot)
{
	struct session *session = opened;
	struct result *result = boot->result;

	for (size_t i = BIND_MEASURED; i < boot->bind_count; i++) {
		AUTO_FREE char *point = xformat("/mnt/" SHARE_TAG_FORMAT, i - BIND_MEASURED);

		if (list_contains(&boot->failed_mounts, point))
			skip_dir(result, boot->request, boot->binds[i].label);
	}
	if (session->run.saw_oops)
		result_warn(result, "the kernel reported an oops or a bug during this boot");
	result_set_fact_flag(result, "emulated", session->accelerator != ACCEL_KVM);
	result_set_fact(result, "host.accelerator", accelerator_name(session->accelerator));
	result_set_fact(result, "host.hypervisor", session->hypervisor);
	boot_add_metric(boot, "boot/to-init", "s", boot->init_started - session->run.started);
	return result_fact_flag(result, "boot.new_kernel") ||
	       error_set(&boot->error, "the result does not carry the kernel's boot id");
}

static bool stop_machine(void *opened, struct boot *boot, bool passed)
{
	struct session *session = opened;
	struct error error;

	for (size_t i = 0; i < boot->bind_count; i++)
		if (!os_scratch_remove(&session->holders[i], NULL, NULL, &error))
			log_warning("%s", error.message);
	free(session->holders);
	free(session->cmdline);
	list_free(&session->machine.shares);
	return passed;
}

BACKEND(.name = "qemu", .options = "--kernel --modules --cmdline --set --accel",
	.settings = RESOURCE_KEYS, .metrics = "boot/to-init boot/memory-used", .open = open_session,
	.prepare = prepare_variant, .engine = name_engine, .describe = describe,
	.workspace = workspace_path, .start = start_machine, .run = run_machine,
	.measure = add_findings, .stop = stop_machine, .close = close_session)
