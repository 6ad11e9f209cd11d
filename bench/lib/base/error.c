#include "lib/base/error.h"

#include <stdio.h>

void error_format(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return;
	va_start(arguments, format);
	AUTO_FREE char *message = xvformat(format, arguments);
	va_end(arguments);
	snprintf(error->message, sizeof(error->message), "%s", message);
}
