#include "boot/qemu/scratch.h"

#include <errno.h>
#include <string.h>

#include "os/file.h"

char *qemu_scratch_make(const char *parent, struct error *error)
{
	const char *chosen = parent ? parent : getenv("TMPDIR");
	AUTO_FREE char *folder = os_absolute_path(chosen && *chosen ? chosen : "/var/tmp");
	char *path = path_join(folder, "guestbench-qemu-XXXXXX");

	if (mkdtemp(path))
		return path;
	error_format(error, "%s: cannot make a folder there: %s", folder, strerror(errno));
	free(path);
	return NULL;
}
