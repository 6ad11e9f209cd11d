#include "host/backend/qemu/guest.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/request/definition.h"

/* The kernel keeps 2,048 bytes, and our own arguments come first. */
#define CMDLINE_BYTE_LIMIT 1900U
/* As WSL mounts a Windows drive. */
#define SHARE_OPTIONS "trans=virtio,version=9p2000.L,msize=65536,cache=mmap"

static bool add_share(struct qemu_guest *guest, const char *label, const char *path,
		      struct error *error)
{
	AUTO_FREE char *parent = os_absolute_path(path);

	if (text_equal(label, "root") || text_equal(label, "tmpfs"))
		return error_set(
			error,
			"--dir %s=%s: with QEMU, %s is inside the guest; choose another label",
			label, path, label);
	if (os_path_kind(parent) != PATH_DIR || access(parent, W_OK | X_OK) != 0)
		return error_set(error, "--dir %s=%s: not a directory that you can write to", label,
				 path);
	list_add(&guest->share_labels, label);
	list_add(&guest->share_parents, parent);
	return true;
}

static bool choose_shares(struct qemu_guest *guest, const char *workspace, struct error *error)
{
	const struct request *request = &guest->variant->request;
	const char *host = request_dir(request, "host");

	if (!add_share(guest, "host", host ? host : workspace, error))
		return false;
	for (size_t i = 0; i < request->dir_labels.count; i++) {
		const char *label = request->dir_labels.items[i];

		if (!text_equal(label, "host") &&
		    !add_share(guest, label, request->dir_paths.items[i], error))
			return false;
	}
	return true;
}

static bool write_order(const struct qemu_guest *guest, const char *name,
			const struct buffer *bytes, struct error *error)
{
	AUTO_FREE char *path = xformat("%s/machine/%s", guest->overlay, name);

	return os_write_file(path, buffer_text(bytes), bytes->length, REPLACE_EXISTING, error);
}

/* A label reaches `run` only with its mount, so no directory in memory is measured in its name. */
static bool write_volumes(const struct qemu_guest *guest, struct error *error)
{
	AUTO_BUFFER table = {0};

	buffer_add(&table, "/dev/vda\t/var/tmp\text4\t-\t0\t--dir=root=/var/tmp\n");
	buffer_add(&table,
		   RESULTS_TAG "\t/mnt/results\t9p\t" SHARE_OPTIONS "\t0\t--out=/mnt/results\n");
	for (size_t i = 0; i < guest->share_labels.count; i++) {
		AUTO_FREE char *tag = xformat(SHARE_TAG_FORMAT, i);

		buffer_printf(&table, "%s\t/mnt/%s\t9p\t" SHARE_OPTIONS "\t0\t--dir=%s=/mnt/%s\n",
			      tag, tag, guest->share_labels.items[i], tag);
	}
	return write_order(guest, "volumes", &table, error);
}

static bool write_command(const struct qemu_guest *guest, struct error *error)
{
	const struct request *request = &guest->variant->request;
	AUTO_BUFFER bytes = {0};
	AUTO_LIST words = {0};

	list_add_many(&words, "/bin/guestbench", "run", "--format=console", NULL);
	list_addf(&words, "--label=%s", guest->variant->name);
	list_addf(&words, "--expect-cpus=%u", guest->resources.cpus);
	list_addf(&words, "--expect-memory=%llu",
		  (unsigned long long)guest->resources.memory_bytes);
	request_to_arguments(request, &words);
	for (size_t i = 0; i < request->workload_files.count; i++) {
		AUTO_FREE char *inside = xformat("/machine/workload-%zu.ini", i + 1);
		AUTO_FREE char *copy = xformat("%s%s", guest->overlay, inside);

		if (!os_copy_file(request->workload_files.items[i], copy, error))
			return false;
		list_add_many(&words, "--workload", inside, NULL);
	}
	for (size_t i = 0; i < words.count; i++)
		buffer_append(&bytes, words.items[i], strlen(words.items[i]) + 1);
	return write_order(guest, "command", &bytes, error);
}

bool qemu_guest_prepare(const struct variant *variant, const char *overlay, const char *workspace,
			struct qemu_guest *guest, struct error *error)
{
	AUTO_FREE char *modules = path_join(overlay, "machine/modules");

	*guest = (struct qemu_guest){.variant = variant, .overlay = xstrdup(overlay)};
	if (strlen(variant->cmdline) > CMDLINE_BYTE_LIMIT)
		return error_set(error, "--cmdline: the limit is %u bytes", CMDLINE_BYTE_LIMIT);
	return wslconfig_resources(&variant->settings, RESOURCE_KEYS, &guest->resources, error) &&
	       definitions_check(&variant->request.workload_files, error) &&
	       choose_shares(guest, workspace, error) &&
	       kernel_open(variant->kernel, variant->modules, &guest->kernel, error) &&
	       modules_stage(&guest->kernel, QEMU_MODULES, modules, &guest->modules_hash, error) &&
	       write_volumes(guest, error) && write_command(guest, error);
}

void qemu_guest_free(struct qemu_guest *guest)
{
	kernel_free(&guest->kernel);
	free(guest->overlay);
	list_free(&guest->share_labels);
	list_free(&guest->share_parents);
}
