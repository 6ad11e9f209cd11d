#include <string.h>

#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/profile.h"
#include "lib/os/win32/win32.h"

#include <userenv.h>

/* CreateDirectory's limit, less room for what callers append. */
#define SHORT_PATH_LIMIT 240U
#define VERBATIM "\\\\?\\"

wchar_t *wide_text(const char *text)
{
	DWORD cause = GetLastError();
	size_t room = strlen(text) + 1;
	wchar_t *wide = xcalloc(room, sizeof(*wide));

	MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, (int)room);
	SetLastError(cause);
	return wide;
}

char *narrow_text(const wchar_t *text)
{
	size_t room = 3 * wcslen(text) + 1;
	char *narrow = xcalloc(room, 1);

	WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, (int)room, NULL, NULL);
	return narrow;
}

char *win32_verbatim_path(const char *path)
{
	if (text_after(path, VERBATIM))
		return xstrdup(path);

	AUTO_FREE char *full = os_absolute_path(path);
	const char *share = text_after(full, "\\\\");

	return share ? xformat(VERBATIM "UNC\\%s", share) : xformat(VERBATIM "%s", full);
}

wchar_t *wide_path(const char *path)
{
	AUTO_FREE char *verbatim = win32_verbatim_path(path);

	return wide_text(strlen(verbatim) < SHORT_PATH_LIMIT ? path : verbatim);
}

void win32_explain(const char *subject, struct error *error)
{
	DWORD cause = GetLastError();
	wchar_t words[512] = L"";

	FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
			       FORMAT_MESSAGE_MAX_WIDTH_MASK,
		       NULL, cause, 0, words, COUNT_OF(words), NULL);

	AUTO_FREE char *narrow = narrow_text(words);
	char *sentence = text_trim(narrow);

	/* Callers go on with a sentence of their own. */
	if (text_ends_with(sentence, "."))
		sentence[strlen(sentence) - 1] = '\0';
	if (*sentence)
		error_format(error, "%s: %s", subject, sentence);
	else
		error_format(error, "%s: Windows error %lu", subject, cause);
}

void close_handle_variable(HANDLE *handle)
{
	if (*handle && *handle != INVALID_HANDLE_VALUE)
		CloseHandle(*handle);
	*handle = NULL;
}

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
	const char *share = text_after(name, VERBATIM "UNC\\");
	const char *local = text_after(name, VERBATIM);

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
