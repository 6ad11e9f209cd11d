#include "guest/harness/destination.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guest/harness/isolation.h"
#include "lib/os/file.h"
#include "lib/os/system.h"
#include "guest/system/windows_side.h"

/* Always the same local folder: the launch folder may be synced to a cloud, or scanned otherwise.
 */
#define MEASURED_FOLDER_NAME "guestbench-scratch"
#define PROBE_SECONDS 30.0

struct destination destination_choose(const struct mounts *mounts, const char *launch_folder,
				      bool (*is_writable)(const char *folder))
{
	AUTO_FREE char *launch_on_windows = windows_path(mounts, launch_folder);
	struct destination destination = {0};
	AUTO_LIST public_folders = {0};

	if (launch_on_windows && !is_windows_system_path(launch_on_windows) &&
	    is_writable(launch_folder))
		destination.results = path_join(launch_folder, RESULTS_FOLDER_NAME);
	windows_public_folders(mounts, &public_folders);
	for (size_t i = 0; i < public_folders.count && !destination.measured; i++) {
		if (!is_writable(public_folders.items[i]))
			continue;
		destination.measured = path_join(public_folders.items[i], MEASURED_FOLDER_NAME);
		if (!destination.results)
			destination.results =
				path_join(public_folders.items[i], RESULTS_FOLDER_NAME);
	}
	return destination;
}

static bool try_writing(const void *folder, struct error *answer)
{
	AUTO_FREE char *probe =
		xformat("%s/.guestbench-probe-%08x", (const char *)folder, (unsigned)os_random());

	(void)answer;
	return mkdir(probe, 0700) == 0 && rmdir(probe) == 0;
}

bool folder_is_writable(const char *folder)
{
	struct error answer;

	return isolate_task(try_writing, folder, PROBE_SECONDS, &answer);
}

char *path_for_windows_user(const char *path)
{
	AUTO_MOUNTS mounts = mounts_read();
	AUTO_FREE char *absolute = os_absolute_path(path);
	AUTO_FREE char *distribution = os_environment("WSL_DISTRO_NAME");
	char *shown = windows_path(&mounts, absolute);

	if (shown)
		return shown;
	shown = xformat("\\\\wsl.localhost\\%s%s", distribution ? distribution : "guestbench",
			absolute);
	for (char *slash = shown; (slash = strchr(slash, '/'));)
		*slash = '\\';
	return shown;
}
