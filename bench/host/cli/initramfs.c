/* The image with a kernel's drivers, for a boot loader: what `make iso` is built from. */
#include "host/backend/linux.h"
#include "host/cli/command.h"
#include "host/kernel/kernel.h"
#include "lib/os/file.h"
#include "lib/os/log.h"
#include "lib/os/system.h"

struct options {
	const char *image;
	const char *kernel;
	const char *modules;
	const char *out;
};

static const struct option rows[] = {
	{"--image", "FILE", "the image", INTO(struct options, image)},
	{"--kernel", "FILE", "the kernel that will boot it", INTO(struct options, kernel)},
	{"--modules", "DIR", "the kernel's modules, if they are not beside it",
	 INTO(struct options, modules)},
	{"--out", "FILE", "the initramfs", INTO(struct options, out)},
	{0},
};
static const struct option_group initramfs_options = {.rows = rows};

static bool build(const struct options *options, const struct kernel *kernel, const char *workspace,
		  struct error *error)
{
	AUTO_FREE char *archive = path_join(workspace, "initramfs");
	AUTO_FREE char *root = path_join(workspace, "root");
	AUTO_FREE char *overlay = path_join(workspace, "overlay");
	enum architecture architecture;
	struct hash hash;

	return initramfs_from_image(options->image, root, archive, &architecture, error) &&
	       initramfs_suits(options->image, architecture, kernel, error) &&
	       modules_stage(kernel, HARDWARE_MODULES, overlay, &hash, error) &&
	       initramfs_append(overlay, archive, error) &&
	       os_rename(archive, options->out, REPLACE_EXISTING, error);
}

static bool write_initramfs(const struct options *options, struct error *error)
{
	AUTO_FREE char *dir = path_parent(options->out);
	enum path_kind kind = os_path_kind(options->out);
	struct os_scratch workspace = {0};
	struct kernel kernel = {0};

	if (kind != PATH_MISSING && kind != PATH_FILE)
		return error_set(error, "%s: not a regular file", options->out);

	bool written =
		workspace_make_in(&workspace, dir, "initramfs", error) &&
		kernel_open(options->kernel, options->modules, workspace.path, &kernel, error) &&
		build(options, &kernel, workspace.path, error);

	if (written && !kernel.modules)
		log_warning("%s has no modules beside it, so only its built-in drivers will work",
			    options->kernel);
	os_scratch_remove(&workspace, NULL, NULL, NULL);
	kernel_free(&kernel);
	return written;
}

static int run_initramfs(struct arguments *arguments)
{
	struct options options = {0};
	struct error error;

	arguments_read(arguments, (void *[]){&options});
	if (!options.image || !options.kernel || !options.out)
		usage_error(arguments, "it needs --image, --kernel and --out");
	os_catch_interruptions();
	if (write_initramfs(&options, &error))
		return EXIT_DONE;
	log_error("%s", error.message);
	return os_interruption() ? EXIT_SIGNAL_BASE + os_interruption() : EXIT_BAD_INPUT;
}

COMMAND(.name = "initramfs", .summary = "Pack the image and a kernel's drivers for a boot loader",
	.run = run_initramfs, .rank = 80, .groups = {&initramfs_options},
	.usage = "--image FILE --kernel FILE [OPTION] --out FILE",
	.about =
		"Writes the image as an initramfs, with the kernel's drivers for common disks and "
		"keyboards. Boot it with the arguments `rdinit=/sbin/init guestbench=machine`: it "
		"runs the "
		"suite, prints the result on the console for `guestbench collect`, and powers off.",
	.examples = "initramfs --image guestbench.tar.gz --kernel /boot/vmlinuz-6.1.0-59-amd64 "
		    "--out initrd")
