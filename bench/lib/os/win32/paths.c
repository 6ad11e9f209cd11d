#include "lib/os/win32/paths.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/os/file.h"

HANDLE win32_open_to_ask(const char *path)
{
	AUTO_FREE wchar_t *wide = wide_path(path);

	return CreateFileW(wide, FILE_READ_ATTRIBUTES, SHARE_ALL, NULL, OPEN_EXISTING,
			   FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

bool win32_name_is_taken(const char *path)
{
	AUTO_FREE wchar_t *wide = wide_path(path);

	/* Any other failure leaves it open, and what may be there must not be taken for absent. */
	return GetFileAttributesW(wide) != INVALID_FILE_ATTRIBUTES ||
	       (GetLastError() != ERROR_FILE_NOT_FOUND && GetLastError() != ERROR_PATH_NOT_FOUND);
}

bool win32_make_new_dir(const char *path, struct error *error)
{
	AUTO_FREE wchar_t *wide = wide_path(path);

	return CreateDirectoryW(wide, NULL) || win32_failed(path, error);
}

/* NULL if the path does not exist. */
static char *final_path(const char *path)
{
	AUTO_HANDLE file = win32_open_to_ask(path);
	AUTO_FREE wchar_t *wide = xcalloc(WIDE_LIMIT, sizeof(*wide));

	if (file == INVALID_HANDLE_VALUE || !GetFinalPathNameByHandleW(file, wide, WIDE_LIMIT, 0))
		return NULL;

	AUTO_FREE char *name = narrow_text(wide);
	const char *share = text_after(name, "\\\\?\\UNC\\");
	const char *local = text_after(name, "\\\\?\\");

	return share ? xformat("\\\\%s", share) : xstrdup(local ? local : name);
}

char *win32_real_path(const char *path)
{
	AUTO_FREE char *full = os_absolute_path(path);
	AUTO_FREE char *parent = path_parent(full);
	char *final = final_path(full);

	if (final)
		return final;
	if (strlen(parent) >= strlen(full) || strlen(parent) < strlen("C:\\"))
		return xstrdup(full);

	AUTO_FREE char *real_parent = win32_real_path(parent);

	return path_join(real_parent, path_name(full));
}

char *win32_drive_target(const char *path)
{
	const wchar_t drive[] = {(wchar_t)path[0], L':', L'\0'};
	AUTO_FREE wchar_t *target = xcalloc(WIDE_LIMIT, sizeof(*target));

	if (path[0] && path[1] == ':')
		QueryDosDeviceW(drive, target, WIDE_LIMIT - 1);
	return narrow_text(target);
}

bool win32_is_on_fixed_drive(const char *real_path)
{
	const wchar_t root[] = {(wchar_t)real_path[0], L':', L'\\', L'\0'};

	return real_path[0] && real_path[1] == ':' && GetDriveTypeW(root) == DRIVE_FIXED;
}

char *win32_system_dir(void)
{
	wchar_t dir[MAX_PATH] = L"C:\\Windows\\System32";

	GetSystemDirectoryW(dir, COUNT_OF(dir));
	return narrow_text(dir);
}
