#include "lib/os/profile.h"

#include "lib/os/win32/wide.h"

#include <userenv.h>

/* By the user's token, as WSL finds it: %USERPROFILE% has no say. */
char *os_profile_dir(void)
{
	AUTO_HANDLE token = NULL;
	AUTO_FREE wchar_t *dir = xcalloc(WIDE_LIMIT, sizeof(*dir));
	DWORD size = WIDE_LIMIT;

	if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) ||
	    !GetUserProfileDirectoryW(token, dir, &size))
		return NULL;
	return narrow_text(dir);
}
