#include "host/backend/wsl/invocation.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/os/command_line.h"

#define OWN_PREFIX "guestbench-"
#define OWN_DIGITS 12U

char *wsl_import_line(const char *name, const char *dir, const char *image, unsigned version)
{
	struct buffer line = {0};

	buffer_printf(&line, "--import %s", name);
	command_line_add(&line, dir);
	command_line_add(&line, image);
	/* The user's default may be either. */
	buffer_printf(&line, " --version %u", version);
	return buffer_take(&line);
}

char *wsl_exec_line(const char *name, const struct string_list *command)
{
	struct buffer line = {0};

	buffer_printf(&line, "-d %s -u root --cd / --exec", name);
	for (size_t i = 0; i < command->count; i++)
		command_line_add(&line, command->items[i]);
	return buffer_take(&line);
}

char *wsl_own_name(unsigned long long random, const char *suffix)
{
	return xformat(OWN_PREFIX "%012llx-%s", random >> (64 - 4 * OWN_DIGITS), suffix);
}

bool wsl_is_own_name(const char *name)
{
	const char *digits = text_after(name, OWN_PREFIX);

	if (!digits || strspn(digits, "0123456789abcdef") != OWN_DIGITS ||
	    digits[OWN_DIGITS] != '-')
		return false;

	const char *suffix = digits + OWN_DIGITS + 1;

	return *suffix && !suffix[strspn(suffix, "abcdefghijklmnopqrstuvwxyz0123456789")];
}

static char *with_slashes(const char *path)
{
	char *copy = xstrdup(path);

	for (char *at = copy; (at = strchr(at, '\\'));)
		*at = '/';
	return copy;
}

char *wsl_guest_path(const char *windows_path)
{
	AUTO_FREE char *path = with_slashes(windows_path);
	int letter = tolower((unsigned char)path[0]);

	if (letter < 'a' || letter > 'z' || !text_after(path + 1, ":/"))
		return NULL;
	return xformat("/mnt/%c%s", letter, path[3] ? path + 2 : "");
}

static bool starts_with_server(const char *path)
{
	const char *rest = text_after_nocase(path, "wsl.localhost");

	if (!rest)
		rest = text_after_nocase(path, "wsl$");
	return rest && (!*rest || *rest == '/');
}

bool wsl_serves_path(const char *windows_path)
{
	static const char *const lead_ins[] = {"//", "//?/UNC/", "//./UNC/", "/?\?/UNC/"};
	AUTO_FREE char *path = with_slashes(windows_path);

	for (size_t i = 0; i < COUNT_OF(lead_ins); i++) {
		const char *rest = text_after_nocase(path, lead_ins[i]);

		if (rest && starts_with_server(rest))
			return true;
	}
	/* A mapped drive: \Device\P9Rdr\;W:0000000000012345\wsl.localhost\Ubuntu. */
	if (text_after_nocase(path, "/Device/"))
		for (const char *at = path; (at = strchr(at, '/'));)
			if (starts_with_server(++at))
				return true;
	return false;
}
