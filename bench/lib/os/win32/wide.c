#include "lib/os/win32/wide.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/os/file.h"

/* CreateDirectory's limit, less room for what callers append. */
#define SHORT_PATH_LIMIT 240U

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

wchar_t *wide_path(const char *path)
{
	AUTO_FREE char *full = os_absolute_path(path);
	const char *share = text_after(full, "\\\\");

	if (strlen(full) < SHORT_PATH_LIMIT || text_after(full, "\\\\?\\"))
		return wide_text(path);

	AUTO_FREE char *unlimited =
		share ? xformat("\\\\?\\UNC\\%s", share) : xformat("\\\\?\\%s", full);

	return wide_text(unlimited);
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
