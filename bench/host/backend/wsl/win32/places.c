#include "host/backend/wsl/win32/places.h"

#include <string.h>

#include "host/backend/wsl/win32/journal.h"
#include "host/backend/wsl/wsl_text.h"
#include "lib/os/file.h"
#include "lib/os/system.h"
#include "lib/os/win32/win32.h"

static bool is_inside_wsl(const char *path)
{
	AUTO_FREE char *full = os_absolute_path(path);
	AUTO_FREE char *drive = win32_drive_target(full);

	/* By name first: opening such a path starts its distribution. */
	if (wsl_serves_path(full) || wsl_serves_path(drive))
		return true;

	AUTO_FREE char *real = win32_real_path(full);

	return wsl_serves_path(real);
}

bool places_check_outside_wsl(const char *role, const char *path, struct error *error)
{
	AUTO_FREE char *full = os_absolute_path(path);

	return !is_inside_wsl(full) ||
	       error_set(
		       error,
		       "%s is inside WSL (%s), and goes away when WSL shuts down. Use a directory "
		       "on a Windows drive, such as C:\\guestbench",
		       role, full);
}

bool places_check_launch(struct error *error)
{
	AUTO_FREE char *program = os_program_path();

	if (host_has_ancestor("wsl.exe") || host_has_ancestor("wslhost.exe"))
		return error_set(error, "this was started from a WSL shell, and would end with it "
					"when WSL shuts down. Start it from PowerShell or Command "
					"Prompt, opened from the Start menu");
	return (!program || places_check_outside_wsl("guestbench.exe", program, error)) &&
	       places_check_outside_wsl("the working directory", ".", error);
}

char *places_guest_path(const char *role, const char *path, struct error *error)
{
	if (!places_check_outside_wsl(role, path, error))
		return NULL;

	AUTO_FREE char *real = win32_real_path(path);
	char *guest_path = win32_is_on_fixed_drive(real) ? wsl_guest_path(real) : NULL;

	if (!guest_path)
		error_format(error, "%s: %s is not on a fixed drive, and WSL mounts no other", role,
			     real);
	return guest_path;
}

/* WSL cuts each letter of a path in .wslconfig to one byte. */
static bool suits_wsl(const char *real_path)
{
	for (const char *at = real_path; *at; at++)
		if ((unsigned char)*at > '~')
			return false;
	return win32_is_on_fixed_drive(real_path);
}

char *places_staging_dir(const char *profile, struct error *error)
{
	AUTO_FREE char *own = path_join(profile, "AppData\\Local\\" STAGING_NAME);
	AUTO_FREE char *real = win32_real_path(own);
	AUTO_FREE char *common = os_environment("ProgramData");

	if (!suits_wsl(real) && common) {
		struct hash user = hash_bytes(profile, strlen(profile));
		AUTO_FREE char *shared = xformat("%s\\" STAGING_NAME "-%.8s", common, user.hex);

		free(real);
		real = win32_real_path(shared);
	}
	if (suits_wsl(real))
		return xstrdup(real);
	error_format(error,
		     "WSL needs a local directory with an ASCII name, and neither your profile "
		     "nor %%ProgramData%% is one. Set ProgramData to such a directory");
	return NULL;
}
