/* Seeds: tests/data/consoles */
#include <stdint.h>
#include <string.h>

#include "lib/base/buffer.h"
#include "lib/message.h"
#include "lib/result/console.h"

static void check_message(void *context, const struct message *message)
{
	if (message->kind >= MESSAGE_KINDS || !memchr(message->text, 0, sizeof(message->text)))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	AUTO_FRAMES frames = console_decode(bytes, length);

	message_read(&(struct message_reader){.on_message = check_message}, (const char *)bytes,
		     length);
	for (size_t i = 0; i < frames.count; i++)
		if (!frames.items[i].text == !frames.items[i].damage)
			abort();

	/* Any text comes back from its own frame. */
	AUTO_BUFFER text = {0};

	buffer_append(&text, bytes, length);

	AUTO_FREE char *frame = console_frame(buffer_text(&text));
	AUTO_FRAMES again = console_decode(frame, strlen(frame));

	if (again.count != 1 || !again.items[0].text ||
	    strcmp(again.items[0].text, buffer_text(&text)) != 0)
		abort();
	return 0;
}
