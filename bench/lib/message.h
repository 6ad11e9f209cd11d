/*
 * The guest's messages to the host. Each is one line of ASCII on standard error:
 *
 *     @gbm KIND NUMBER TEXT CHECK
 *
 * TEXT is percent-encoded. A kernel message can cut a line on a serial console, so CHECK tells a
 * whole line from a cut one, and all but progress are sent twice. Init links this file, which
 * therefore uses neither stdio nor the heap.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * A guest sends messages only if this variable is 1. A machine's init sets it if the file exists.
 * Release 0.1.0 ignores both, whereas it would refuse an option.
 */
#define MESSAGES_VARIABLE "GUESTBENCH_MESSAGES"
#define MESSAGES_FILE "/machine/messages"

#define MESSAGE_TEXT_LIMIT 1024U
#define MESSAGE_LINE_LIMIT (3 * MESSAGE_TEXT_LIMIT + 64)

enum message_kind {
	MESSAGE_NONE,	      /* any other line, which is the text */
	MESSAGE_STARTED,      /* init runs */
	MESSAGE_MOUNTED,      /* text: the mount point of a volume */
	MESSAGE_NOT_MOUNTED,  /* text: the same */
	MESSAGE_PROGRESS,     /* text: the running case or workload; number: percent done */
	MESSAGE_REFUSED,      /* text: what is wrong with the options, if the status is then 2 */
	MESSAGE_STATUS,	      /* number: the exit status of init's command */
	MESSAGE_POWERING_OFF, /* the disks are clean */
	MESSAGE_KINDS,
};

struct message {
	enum message_kind kind;
	unsigned number;
	char text[MESSAGE_TEXT_LIMIT];
};

bool messages_are_wanted(void);
/* False if no messages were asked for. `text` may be NULL; a long one is cut. */
bool message_send(enum message_kind kind, unsigned number, const char *text);
/* Writes the line, with its line feed and a NUL. Returns its length. */
size_t message_format(char line[MESSAGE_LINE_LIMIT], enum message_kind kind, unsigned number,
		      const char *text);

/* Start from {.on_message, .context}, and use one reader for each stream. */
struct message_reader {
	/* Gets each message once, and every other line that is not empty as MESSAGE_NONE. */
	void (*on_message)(void *context, const struct message *message);
	void *context;

	struct message last;
	bool is_typed;
	size_t length;
	char line[MESSAGE_LINE_LIMIT];
};

/*
 * Takes output as it comes. Until it has seen a typed message, it also reports the sentences of
 * release 0.1.0 as the messages that they stand for, each after its MESSAGE_NONE.
 */
void message_read(struct message_reader *reader, const char *bytes, size_t length);
