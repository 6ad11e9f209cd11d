#include "say.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

void say(const char *first, ...)
{
	char line[512] = "guestbench-init: ";
	va_list parts;

	va_start(parts, first);
	for (const char *part = first; part; part = va_arg(parts, const char *))
		strlcat(line, part, sizeof(line) - 1);
	va_end(parts);
	write(STDERR_FILENO, line, strlcat(line, "\n", sizeof(line)));
}

void say_failure(const char *action, const char *subject)
{
	say("cannot ", action, " ", subject, ": ", strerror(errno), NULL);
}
