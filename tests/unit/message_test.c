#include <string.h>

#include "lib/base/buffer.h"
#include "lib/message.h"
#include "support/unit.h"

static void note(void *context, const struct message *message)
{
	buffer_printf(context, "%d:%u:%s|", message->kind, message->number, message->text);
}

/* Byte by byte, as a serial console may deliver it. */
static void assert_heard(const char *output, const char *wanted)
{
	AUTO_BUFFER heard = {0};
	struct message_reader reader = {.on_message = note, .context = &heard};

	for (; *output; output++)
		message_read(&reader, output, 1);
	assert_string_equal(buffer_text(&heard), wanted);
}

static void any_text_arrives_whole(void **state)
{
	char line[MESSAGE_LINE_LIMIT];

	message_format(line, MESSAGE_REFUSED, 4000000000U, " 100% \xc3\xa4\n@gbm x ");
	assert_int_equal(strcspn(line, "\n\xc3"), strlen(line) - 1);
	assert_heard(line, "5:4000000000: 100% \xc3\xa4\n@gbm x |");
}

static void a_line_cut_anywhere_is_made_up_for_by_its_copy(void **state)
{
	char line[MESSAGE_LINE_LIMIT];
	size_t length = message_format(line, MESSAGE_STATUS, 130, NULL);

	for (int cut = 0; cut < (int)length; cut++) {
		AUTO_FREE char *output =
			xformat("%.*s[1.5] oops\r\n%s%s", cut, line, line + cut, line);
		AUTO_BUFFER heard = {0};
		struct message_reader reader = {.on_message = note, .context = &heard};

		message_read(&reader, output, strlen(output));
		assert_non_null(strstr(heard.data, "6:"));
		assert_string_equal(strstr(heard.data, "6:"), "6:130:|");
	}
}

static void the_first_release_is_understood(void **state)
{
	char line[MESSAGE_LINE_LIMIT];

	assert_heard("guestbench-init: cannot mount /mnt/a: No such device\r\n",
		     "0:0:guestbench-init: cannot mount /mnt/a: No such device|3:0:/mnt/a|");
	assert_heard("guestbench-init: status 2\n", "0:0:guestbench-init: status 2|6:2:2|");
	message_format(line, MESSAGE_STARTED, 0, NULL);

	AUTO_FREE char *typed = xformat("%sguestbench: a word\n", line);

	assert_heard(typed, "1:0:|0:0:guestbench: a word|");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_text_arrives_whole),
		cmocka_unit_test(a_line_cut_anywhere_is_made_up_for_by_its_copy),
		cmocka_unit_test(the_first_release_is_understood),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
