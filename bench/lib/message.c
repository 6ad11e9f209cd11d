#include "lib/message.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MARKER "@gbm "
#define CHECK_DIGITS 4U

static const char digits[] = "0123456789abcdef";

static const struct {
	const char *name;
	const char *sentence; /* how release 0.1.0 said it */
} kinds[MESSAGE_KINDS] = {
	[MESSAGE_STARTED] = {"started", "guestbench-init: started"},
	[MESSAGE_MOUNTED] = {"mounted", NULL},
	[MESSAGE_NOT_MOUNTED] = {"not-mounted", "guestbench-init: cannot mount "},
	[MESSAGE_PROGRESS] = {"progress", NULL},
	[MESSAGE_REFUSED] = {"refused", "guestbench: "},
	[MESSAGE_STATUS] = {"status", "guestbench-init: status "},
	[MESSAGE_POWERING_OFF] = {"powering-off", "guestbench-init: powering off"},
};

static char *put_text(char *at, const char *text)
{
	while (*text)
		*at++ = *text++;
	return at;
}

static char *put_number(char *at, unsigned number, unsigned base, unsigned least_digits)
{
	unsigned count = 1;

	for (unsigned rest = number / base; rest || count < least_digits; rest /= base)
		count++;
	for (unsigned i = count; i--; number /= base)
		at[i] = digits[number % base];
	return at + count;
}

static unsigned line_check(const char *line, const char *end)
{
	uint32_t check = 0;

	while (line < end)
		check = (check * 257 + (uint8_t)*line++) % 65521;
	return check;
}

size_t message_format(char line[MESSAGE_LINE_LIMIT], enum message_kind kind, unsigned number,
		      const char *text)
{
	char *at = put_text(put_text(put_text(line, MARKER), kinds[kind].name), " ");

	at = put_text(put_number(at, number, 10, 1), " ");
	for (size_t i = 0; text && text[i] && i < MESSAGE_TEXT_LIMIT - 1; i++) {
		uint8_t byte = (uint8_t)text[i];

		if (byte >= ' ' && byte <= '~' && byte != '%' && byte != '@')
			*at++ = text[i];
		else
			at = put_number(put_text(at, "%"), byte, 16, 2);
	}
	at = put_text(at, " ");
	at = put_text(put_number(at, line_check(line, at), 16, CHECK_DIGITS), "\n");
	*at = '\0';
	return (size_t)(at - line);
}

bool messages_are_wanted(void)
{
	const char *asked = getenv(MESSAGES_VARIABLE);

	return asked && strcmp(asked, "1") == 0;
}

bool message_send(enum message_kind kind, unsigned number, const char *text)
{
	char line[MESSAGE_LINE_LIMIT];

	if (!messages_are_wanted())
		return false;

	unsigned length = (unsigned)message_format(line, kind, number, text);

	if (write(STDERR_FILENO, line, length) > 0 && kind != MESSAGE_PROGRESS)
		write(STDERR_FILENO, line, length);
	return true;
}

static void decode_text(const char *at, const char *end, char text[MESSAGE_TEXT_LIMIT])
{
	for (size_t i = 0; at < end && i < MESSAGE_TEXT_LIMIT - 1; i++, at++) {
		text[i] = *at;
		if (*at == '%' && end - at > 2) {
			text[i] = (char)strtoul((char[]){at[1], at[2], '\0'}, NULL, 16);
			at += 2;
		}
	}
}

/* A line is whole if its fields give the same line again, check included. */
static bool parse_typed(const char *line, struct message *message)
{
	const char *name = line + strlen(MARKER);
	const char *number = name + strcspn(name, " ");
	char again[MESSAGE_LINE_LIMIT];
	char *text;

	*message = (struct message){.number = (unsigned)strtoul(number, &text, 10)};
	if (strlen(text) < CHECK_DIGITS + 2)
		return false;
	decode_text(text + 1, strchr(text, '\0') - CHECK_DIGITS - 1, message->text);
	for (message->kind = MESSAGE_STARTED; message->kind < MESSAGE_KINDS; message->kind++) {
		again[message_format(again, message->kind, message->number, message->text) - 1] = 0;
		if (strcmp(again, line) == 0)
			return true;
	}
	return false;
}

static void set_text(struct message *message, const char *text, size_t length)
{
	memset(message->text, 0, sizeof(message->text));
	memcpy(message->text, text, length < MESSAGE_TEXT_LIMIT ? length : MESSAGE_TEXT_LIMIT - 1);
}

static bool parse_sentence(const char *line, struct message *message)
{
	for (enum message_kind kind = MESSAGE_STARTED; kind < MESSAGE_KINDS; kind++) {
		const char *rest = kinds[kind].sentence ? strstr(line, kinds[kind].sentence) : NULL;

		if (!rest)
			continue;
		rest += strlen(kinds[kind].sentence);
		message->kind = kind;
		message->number = kind == MESSAGE_STATUS ? (unsigned)strtoul(rest, NULL, 10) : 0;
		set_text(message, rest, strcspn(rest, kind == MESSAGE_NOT_MOUNTED ? ":" : ""));
		return true;
	}
	return false;
}

static void end_line(struct message_reader *reader)
{
	const char *marker = strstr(reader->line, MARKER);
	struct message message = {0};

	if (marker != reader->line) {
		set_text(&message, reader->line,
			 marker ? (size_t)(marker - reader->line) : reader->length);
		reader->on_message(reader->context, &message);
	}
	if (marker ? !parse_typed(marker, &message)
		   : reader->is_typed || !parse_sentence(reader->line, &message))
		return;
	reader->is_typed |= marker != NULL;
	if (message.kind == MESSAGE_PROGRESS ||
	    memcmp(&message, &reader->last, sizeof(message)) != 0)
		reader->on_message(reader->context, &message);
	reader->last = message;
}

void message_read(struct message_reader *reader, const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (bytes[i] == '\n' || bytes[i] == '\r') {
			reader->line[reader->length] = '\0';
			if (reader->length)
				end_line(reader);
			reader->length = 0;
		} else if (bytes[i] && reader->length < sizeof(reader->line) - 1) {
			reader->line[reader->length++] = bytes[i];
		}
	}
}
