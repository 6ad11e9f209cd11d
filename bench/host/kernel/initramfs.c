/* The kernel unpacks cpio archives one after another, so a guest is its image and then its own. */
#include "host/kernel/kernel.h"

#include <elf.h>

#include "host/backend/linux.h"
#include "lib/os/file.h"
#include "lib/os/process.h"

static bool read_architecture(const char *root, enum architecture *architecture)
{
	AUTO_FREE char *program = path_join(root, "bin/guestbench");
	AUTO_FREE char *init = path_join(root, "sbin/init");
	FILE *file = os_open(init, "r", NULL);
	Elf64_Ehdr header = {0};

	if (!file)
		return false;

	bool is_read = fread(&header, sizeof(header), 1, file) == 1;

	fclose(file);
	*architecture = header.e_machine == EM_AARCH64 ? ARCH_AARCH64 : ARCH_X86_64;
	return is_read && os_path_kind(program) == PATH_FILE;
}

bool initramfs_append(const char *dir, const char *archive, struct error *error)
{
	return tool_script(
		error, archive,
		"exec >>\"$2\" && cd \"$1\" && find . -mindepth 1 -print0 | LC_ALL=C sort -z | "
		"cpio --quiet --create --null --format=newc --owner=+0:+0 --reproducible",
		dir, archive, NULL);
}

bool initramfs_from_image(const char *image, const char *scratch, const char *archive,
			  enum architecture *architecture, struct error *error)
{
	if (!image_unpack(image, image, scratch, error))
		return false;
	if (!read_architecture(scratch, architecture))
		return error_set(
			error, "%s: not a guestbench image: it lacks /sbin/init or /bin/guestbench",
			image);
	return initramfs_append(scratch, archive, error) && os_remove(scratch, error);
}

bool initramfs_suits(const char *image, enum architecture architecture, const struct kernel *kernel,
		     struct error *error)
{
	static const char *const names[] = {[ARCH_X86_64] = "x86-64", [ARCH_AARCH64] = "aarch64"};

	return architecture == kernel->architecture ||
	       error_set(error, "%s is for %s, but %s is for %s", image, names[architecture],
			 kernel->path, names[kernel->architecture]);
}
