#include "lib/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/os/system.h"
#include "lib/os/win32/win32.h"

#define BUSY_TRIES 20
#define BUSY_MILLISECONDS 50

struct os_lock {
	HANDLE file;
};

static bool was_missing(void)
{
	return GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND;
}

/* A virus scanner or the indexer may hold any file for a moment. */
static bool worth_retrying(int tries)
{
	DWORD cause = GetLastError();

	if (tries == BUSY_TRIES || (cause != ERROR_SHARING_VIOLATION &&
				    cause != ERROR_ACCESS_DENIED && cause != ERROR_DIR_NOT_EMPTY))
		return false;
	Sleep(BUSY_MILLISECONDS);
	return true;
}

enum path_kind os_path_kind(const char *path)
{
	AUTO_HANDLE file = win32_open_to_ask(path);
	BY_HANDLE_FILE_INFORMATION facts;

	if (file == INVALID_HANDLE_VALUE)
		return PATH_MISSING;
	if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &facts))
		return PATH_OTHER;
	return facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? PATH_DIR : PATH_FILE;
}

static DWORD disposition_of(const char *mode)
{
	if (mode[0] == 'w')
		return mode[1] == 'x' ? CREATE_NEW : CREATE_ALWAYS;
	return mode[0] == 'a' ? OPEN_ALWAYS : OPEN_EXISTING;
}

/* Not _wfopen: the system's C library has no "x", and its errors say less. */
FILE *os_open(const char *path, const char *mode, struct error *error)
{
	AUTO_FREE wchar_t *wide = wide_path(path);
	const char binary_mode[] = {mode[0], 'b', '\0'};
	HANDLE handle = CreateFileW(wide, mode[0] == 'r' ? GENERIC_READ : GENERIC_WRITE, SHARE_ALL,
				    NULL, disposition_of(mode), FILE_ATTRIBUTE_NORMAL, NULL);

	if (handle == INVALID_HANDLE_VALUE) {
		win32_explain(path, error);
		return NULL;
	}

	int fd = _open_osfhandle((intptr_t)handle, _O_BINARY | (mode[0] == 'a' ? _O_APPEND : 0));
	FILE *file = fd < 0 ? NULL : _fdopen(fd, binary_mode);

	if (file)
		return file;
	error_format(error, "%s: %s", path, strerror(errno));
	if (fd < 0)
		CloseHandle(handle);
	else
		_close(fd);
	return NULL;
}

bool os_close_durably(FILE *file, const char *path, struct error *error)
{
	bool written = !ferror(file) && fflush(file) == 0;

	if (!written)
		error_format(error, "%s: %s", path, strerror(errno));
	else if (_commit(_fileno(file)) != 0 && GetLastError() != ERROR_INVALID_FUNCTION &&
		 GetLastError() != ERROR_NOT_SUPPORTED)
		written = win32_failed(path, error);
	if (fclose(file) != 0 && written)
		return error_set(error, "%s: %s", path, strerror(errno));
	return written;
}

bool os_rename(const char *from, const char *to, enum if_present rule, struct error *error)
{
	AUTO_FREE wchar_t *wide_from = wide_path(from);
	AUTO_FREE wchar_t *wide_to = wide_path(to);
	DWORD flags =
		MOVEFILE_WRITE_THROUGH | (rule == REPLACE_EXISTING ? MOVEFILE_REPLACE_EXISTING : 0);

	for (int tries = 1; !MoveFileExW(wide_from, wide_to, flags); tries++)
		if (!worth_retrying(tries))
			return win32_failed(to, error);
	return true;
}

bool os_make_dirs(const char *path, struct error *error)
{
	if (!*path)
		return error_set(error, "a directory's name is empty");

	AUTO_FREE char *full = os_absolute_path(path);
	AUTO_FREE char *parent = path_parent(full);
	AUTO_FREE wchar_t *wide = wide_path(full);

	if (os_path_kind(full) == PATH_DIR)
		return true;
	/* A share's server is no directory, so a parent's failure shows only through its child's.
	 */
	if (strlen(parent) < strlen(full) && strlen(parent) > strlen("C:\\"))
		os_make_dirs(parent, NULL);
	if (CreateDirectoryW(wide, NULL))
		return true;
	if (GetLastError() != ERROR_ALREADY_EXISTS)
		return win32_failed(path, error);
	return os_path_kind(full) == PATH_DIR || error_set(error, "%s: is not a directory", path);
}

/*
 * `path` is verbatim. Windows would otherwise cut dots and spaces off a name that the guest made,
 * and so reach another file. A junction, a link or a mounted volume goes as a name only.
 */
static bool remove_tree(const char *path, struct error *error)
{
	AUTO_FREE wchar_t *wide = wide_text(path);
	DWORD attributes = GetFileAttributesW(wide);
	AUTO_LIST names = {0};
	bool emptied = true;

	if (attributes == INVALID_FILE_ATTRIBUTES)
		return was_missing() || win32_failed(path, error);

	bool dir = attributes & FILE_ATTRIBUTE_DIRECTORY;
	bool link = attributes & FILE_ATTRIBUTE_REPARSE_POINT;

	if (dir && !link)
		emptied = os_list_dir(path, &names, error);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *inner = path_join(path, names.items[i]);

		emptied &= remove_tree(inner, error);
	}
	if (attributes & FILE_ATTRIBUTE_READONLY && !link)
		SetFileAttributesW(wide, FILE_ATTRIBUTE_NORMAL);
	for (int tries = 1; emptied && !(dir ? RemoveDirectoryW(wide) : DeleteFileW(wide)); tries++)
		if (!worth_retrying(tries))
			return was_missing() || win32_failed(path, error);
	return emptied;
}

bool os_remove(const char *path, struct error *error)
{
	AUTO_FREE char *verbatim = win32_verbatim_path(path);

	return !*path || remove_tree(verbatim, error);
}

bool os_list_dir(const char *path, struct string_list *names, struct error *error)
{
	AUTO_FREE char *pattern = path_join(path, "*");
	AUTO_FREE wchar_t *wide = wide_path(pattern);
	WIN32_FIND_DATAW entry;
	HANDLE search = FindFirstFileW(wide, &entry);

	/* An empty root has not even a dot. */
	if (search == INVALID_HANDLE_VALUE)
		return GetLastError() == ERROR_FILE_NOT_FOUND || win32_failed(path, error);
	do {
		AUTO_FREE char *name = narrow_text(entry.cFileName);

		if (!text_equal(name, ".") && !text_equal(name, ".."))
			list_add(names, name);
	} while (FindNextFileW(search, &entry));

	bool listed = GetLastError() == ERROR_NO_MORE_FILES || win32_failed(path, error);

	FindClose(search);
	list_sort(names);
	return listed;
}

char *os_absolute_path(const char *path)
{
	AUTO_FREE wchar_t *wide = wide_text(path);
	AUTO_FREE wchar_t *full = xcalloc(WIDE_LIMIT, sizeof(*full));
	DWORD length = GetFullPathNameW(wide, WIDE_LIMIT, full, NULL);

	if (!length || length >= WIDE_LIMIT)
		return xstrdup(path);
	while (length > strlen("C:\\") && full[length - 1] == L'\\')
		full[--length] = L'\0';
	return narrow_text(full);
}

char *os_program_path(void)
{
	AUTO_FREE wchar_t *path = xcalloc(WIDE_LIMIT, sizeof(*path));

	if (!GetModuleFileNameW(NULL, path, WIDE_LIMIT))
		return NULL;

	AUTO_FREE char *narrow = narrow_text(path);
	/* Wine leaves this much of an NT name on a program that is on a share. */
	const char *share = text_after(narrow, "UNC\\");

	return share ? xformat("\\\\%s", share) : xstrdup(narrow);
}

char *os_make_temporary_dir(struct error *error)
{
	wchar_t wide_parent[MAX_PATH + 2] = L".\\";

	GetTempPathW(COUNT_OF(wide_parent), wide_parent);

	AUTO_FREE char *parent = narrow_text(wide_parent);
	AUTO_FREE char *path = xformat("%sguestbench-%08x", parent, (unsigned)os_random());

	return win32_make_new_dir(path, error) ? xstrdup(path) : NULL;
}

struct os_lock *os_try_lock(const char *path, bool *busy, struct error *error)
{
	AUTO_FREE wchar_t *wide = wide_path(path);
	/* Readers may come, so that a virus scanner is not taken for a holder. */
	HANDLE file = CreateFileW(wide, GENERIC_WRITE, FILE_SHARE_READ, NULL, OPEN_ALWAYS,
				  FILE_ATTRIBUTE_NORMAL, NULL);

	*busy = file == INVALID_HANDLE_VALUE && GetLastError() == ERROR_SHARING_VIOLATION;
	if (file == INVALID_HANDLE_VALUE) {
		win32_explain(path, error);
		return NULL;
	}

	struct os_lock *lock = xcalloc(1, sizeof(*lock));

	lock->file = file;
	return lock;
}

void os_unlock(struct os_lock *lock)
{
	if (lock)
		CloseHandle(lock->file);
	free(lock);
}
