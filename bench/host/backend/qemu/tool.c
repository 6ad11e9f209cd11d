#include "host/backend/qemu/tool.h"

#include "lib/base/list.h"
#include "lib/base/text.h"
#include "lib/os/process.h"

#define STATUS_MISSING 127

bool tool_run(struct error *error, const char *subject, const char *script, ...)
{
	AUTO_LIST words = {0};
	AUTO_OUTCOME outcome = {0};
	va_list arguments;

	/* An ordinary user's PATH lacks mke2fs. */
	list_add_many(&words, "/bin/sh", "-c", NULL);
	list_addf(&words, "PATH=$PATH:/usr/sbin:/sbin; unset TAR_OPTIONS; %s", script);
	list_add(&words, "sh");
	va_start(arguments, script);
	for (const char *word; (word = va_arg(arguments, const char *));)
		list_add(&words, word);
	va_end(arguments);

	if (!os_run(&(struct process){.arguments = words.items}, &outcome, error))
		return false;
	if (outcome.end != PROCESS_EXITED)
		return error_set(error, "%s: interrupted", subject);
	if (outcome.status == 0)
		return true;

	AUTO_FREE char *said = buffer_take(&outcome.errors);

	return error_set(error, "%s: %.600s%s", subject, text_trim(said),
			 outcome.status == STATUS_MISSING
				 ? "; install the packages cpio, e2fsprogs, xz-utils and zstd"
				 : "");
}
