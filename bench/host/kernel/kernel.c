#include "host/kernel/kernel.h"

#include <elf.h>
#include <string.h>
#include <sys/utsname.h>

#include "host/kernel/banner.h"
#include "lib/os/file.h"

/* Offsets from the kernel's Documentation/arch: x86/boot.rst and arm64/booting.rst. */
enum {
	BZIMAGE_MAGIC = 0x202,
	ARM64_MAGIC = 0x38,
};

bool kernel_identify(const char *bytes, size_t length, struct kernel *kernel)
{
	struct kernel_banner banner;
	Elf64_Ehdr elf;

	if (length < BZIMAGE_MAGIC + 4)
		return false;
	if (kernel_banner_find(bytes, length, &banner))
		kernel->release = xstrdup(banner.release);
	memcpy(&elf, bytes, sizeof(elf));
	kernel->architecture = ARCH_X86_64;
	if (memcmp(bytes + BZIMAGE_MAGIC, "HdrS", 4) == 0)
		return true;
	if (memcmp(elf.e_ident, ELFMAG, SELFMAG) == 0)
		return kernel->release && elf.e_machine == EM_X86_64;
	kernel->architecture = ARCH_AARCH64;
	return memcmp(bytes + ARM64_MAGIC, "ARM\x64", 4) == 0;
}

static bool holds_modules(const char *dir)
{
	AUTO_FREE char *tree = path_join(dir, "kernel");
	AUTO_FREE char *build_tree_mark = path_join(dir, "Kconfig");

	return os_path_kind(tree) == PATH_DIR && os_path_kind(build_tree_mark) == PATH_MISSING;
}

/* `dir` is a root, its lib/modules, or the directory of the kernel's file. */
static char *modules_under(const char *dir, const char *release)
{
	static const char *const places[] = {"lib/modules/", "usr/lib/modules/", "",
					     "../lib/modules/", "../usr/lib/modules/"};

	for (size_t i = 0; release && i < COUNT_OF(places); i++) {
		char *path = xformat("%s/%s%s", dir, places[i], release);

		if (os_path_kind(path) == PATH_DIR)
			return path;
		free(path);
	}
	return NULL;
}

static bool find_modules(struct kernel *kernel, const char *given, struct error *error)
{
	AUTO_FREE char *dir = given ? os_absolute_path(given) : path_parent(kernel->path);

	if (os_path_kind(dir) != PATH_DIR)
		return error_set(error, "%s: with QEMU, --modules takes a directory", dir);
	kernel->modules_were_named = given != NULL;
	/* What is named is searched whatever its layout: a build tree will do. */
	if (!holds_modules(dir))
		kernel->modules = modules_under(dir, kernel->release);
	if (!kernel->modules && (given || holds_modules(dir)))
		kernel->modules = xstrdup(dir);
	return true;
}

static char *host_kernel(struct error *error)
{
	struct utsname host = {0};

	uname(&host);

	char *path = xformat("/boot/vmlinuz-%s", host.release);

	if (os_path_kind(path) == PATH_FILE)
		return path;
	error_format(error, "name a kernel with --kernel FILE: the host's own is not at %s", path);
	free(path);
	return NULL;
}

bool kernel_open(const char *path, const char *modules, const char *scratch, struct kernel *kernel,
		 struct error *error)
{
	AUTO_BUFFER bytes = {0};

	*kernel = (struct kernel){.path = path ? os_absolute_path(path) : host_kernel(error)};
	if (!kernel->path || !os_read_file(kernel->path, KERNEL_BYTE_LIMIT, &bytes, error))
		return false;
	if (!kernel_identify(buffer_text(&bytes), bytes.length, kernel))
		return error_set(
			error,
			"%s: not a Linux kernel (bzImage, vmlinux or arm64 Image); if it is "
			"compressed as a whole, unpack it first",
			kernel->path);
	kernel->hash = hash_bytes(bytes.data, bytes.length);
	kernel->image = path_join(scratch, "kernel");
	return os_write_file(kernel->image, bytes.data, bytes.length, KEEP_EXISTING, error) &&
	       find_modules(kernel, modules, error);
}

void kernel_free(struct kernel *kernel)
{
	free(kernel->path);
	free(kernel->image);
	free(kernel->release);
	free(kernel->modules);
	*kernel = (struct kernel){0};
}
