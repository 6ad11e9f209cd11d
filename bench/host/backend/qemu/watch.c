#include "host/backend/qemu/watch.h"

#include <stdio.h>
#include <string.h>

#include "lib/os/log.h"
#include "lib/os/system.h"

/* Time for the rest of a panic's report, or for a power-off that the kernel may be unable to do. */
#define LAST_WORDS_SECONDS 3.0
#define LINE_BYTE_LIMIT 1024U

static const struct {
	enum sign sign;
	const char *text;
} signs[] = {
	{SIGN_INIT_STARTED, "guestbench-init: started"},
	{SIGN_BAD_REQUEST, "guestbench-init: status 2\n"},
	{SIGN_POWERING_OFF, "guestbench-init: powering off"},
	{SIGN_PANIC, "Kernel panic - not syncing"},
	{SIGN_KERNEL_FAULT, "] Oops"},
	{SIGN_KERNEL_FAULT, "] BUG: "},
	{SIGN_KERNEL_FAULT, "] kernel BUG at"},
	{SIGN_KERNEL_FAULT, "] Internal error: "},
	{SIGN_IMAGE_CUT_SHORT, "Initramfs unpacking failed"},
};

bool watch_saw(const struct watch *watch, enum sign sign)
{
	return watch->seconds_to[sign] > 0;
}

/* The console is a terminal, so the guest draws log_progress's bar on it. */
static void relay_progress(const char *line)
{
	const char *bar_end = *line == '[' ? line + 1 + strspn(line + 1, "#.") : line;
	char *rest;

	if (bar_end <= line + 1 || *bar_end != ']')
		return;

	long percent = strtol(bar_end + 1, &rest, 10);

	if (*rest == '%')
		log_progress((double)percent / 100, "measuring in the guest");
}

static void read_line(struct watch *watch)
{
	buffer_add_char(&watch->line, '\n');
	relay_progress(watch->line.data);
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (!watch_saw(watch, signs[i].sign) &&
		    strstr(buffer_text(&watch->line), signs[i].text))
			watch->seconds_to[signs[i].sign] = watch->last_output;
	buffer_free(&watch->line);
}

static void on_output(void *context, enum process_stream stream, const char *bytes, size_t length)
{
	struct watch *watch = context;

	if (stream != STREAM_OUTPUT)
		return;
	watch->last_output = os_seconds() - watch->launched;
	for (size_t i = 0; i < length; i++) {
		if (bytes[i] == '\n' || bytes[i] == '\r')
			read_line(watch);
		else if (bytes[i] && watch->line.length < LINE_BYTE_LIMIT)
			buffer_add_char(&watch->line, bytes[i]);
	}
}

static bool is_overdue(struct watch *watch, double seconds, double limit, const char *failure)
{
	if (limit <= 0 || seconds <= limit)
		return false;
	snprintf(watch->overdue, sizeof(watch->overdue), "%s %g s", failure, limit);
	return true;
}

static bool lingers_after(const struct watch *watch, enum sign sign, double now)
{
	return watch_saw(watch, sign) && now - watch->seconds_to[sign] > LAST_WORDS_SECONDS;
}

static bool on_tick(void *context)
{
	struct watch *watch = context;
	const struct watch_limits *limits = &watch->limits;
	double now = os_seconds() - watch->launched;

	if (watch_saw(watch, SIGN_PANIC) || watch_saw(watch, SIGN_POWERING_OFF))
		return !lingers_after(watch, SIGN_PANIC, now) &&
		       !lingers_after(watch, SIGN_POWERING_OFF, now);
	if (is_overdue(watch, now, limits->whole_seconds, "did not finish within the deadline of"))
		return false;
	if (!watch_saw(watch, SIGN_INIT_STARTED))
		return !is_overdue(watch, now, limits->to_init_seconds,
				   "did not reach init within");
	return !is_overdue(watch, now - watch->last_output, limits->silence_seconds,
			   "hung: its console was silent for");
}

bool watch_run(const struct string_list *arguments, struct watch_limits limits, struct watch *watch,
	       struct error *error)
{
	const struct process process = {
		.arguments = arguments->items,
		.grace_seconds = 2,
		.on_output = on_output,
		.on_tick = on_tick,
		.context = watch,
	};

	*watch = (struct watch){.limits = limits, .launched = os_seconds()};

	bool started = os_run(&process, &watch->outcome, error);

	log_progress_end();
	return started;
}

char *watch_quote(const struct watch *watch, const char *text)
{
	const char *at = buffer_text(&watch->outcome.output);
	const char *end = at + watch->outcome.output.length;
	const char *last = "";

	for (; (at = memmem(at, (size_t)(end - at), text, strlen(text))); at++)
		last = at;
	return xstrndup(last, strcspn(last, "\r\n"));
}

char *watch_complaint(const struct watch *watch)
{
	AUTO_LIST lines = {0};
	AUTO_LIST kept = {0};

	list_split(&lines, buffer_text(&watch->outcome.errors), "\n");
	for (size_t i = 0; i < lines.count; i++)
		if (!strstr(lines.items[i], "warning:"))
			list_add(&kept, lines.items[i]);
	return list_join(&kept, "; ");
}

void watch_free(struct watch *watch)
{
	process_outcome_free(&watch->outcome);
	buffer_free(&watch->line);
}
