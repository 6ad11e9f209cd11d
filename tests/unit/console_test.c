#include "lib/result/console.h"

#include "lib/base/buffer.h"
#include "lib/base/list.h"
#include "lib/base/random.h"
#include "support/unit.h"

static char *sample_text(uint64_t seed, size_t length)
{
	struct buffer text = {0};

	while (text.length < length)
		buffer_add_char(&text, (char)(1 + random_below(&seed, 255)));
	return buffer_take(&text);
}

static void assert_decodes_to(const struct buffer *log, const char *text)
{
	AUTO_FRAMES frames = console_decode(buffer_text(log), log->length);

	assert_int_equal(frames.count, 1);
	assert_null(frames.items[0].damage);
	assert_string_equal(frames.items[0].text, text);
}

/* The lines of the first copy only, so that the second cannot hide a failed repair. */
static struct string_list one_copy(const char *text)
{
	AUTO_FREE char *frame = console_frame(text);
	struct string_list lines = {0};

	frame[strlen(frame) / 2] = '\0';
	list_split(&lines, frame, "\n");
	return lines;
}

static void every_length_comes_back(void **state)
{
	for (size_t length = 0; length < 300; length++) {
		AUTO_FREE char *text = sample_text(length, length);
		AUTO_FREE char *frame = console_frame(text);
		AUTO_BUFFER log = {0};

		buffer_add(&log, frame);
		assert_decodes_to(&log, text);
	}
}

static void prefixes_suffixes_and_line_ends_do_not_matter(void **state)
{
	static const char *const shapes[][2] = {
		{"", "\r\r\n"},
		{"[pod/guestbench-x7/run] 2026-12-25T05:00:00.123456789Z ", "\n"},
		{"{\"log\":\"", "\\r\\n\",\"stream\":\"stdout\"}\n"},
		{"\033[0m", "\r"},
	};
	AUTO_FREE char *text = sample_text(1, 1000);
	AUTO_LIST lines = one_copy(text);

	for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
		AUTO_BUFFER log = {0};

		buffer_append(&log, "Booting\0\xff\n", 10);
		for (size_t i = 0; i < lines.count; i++)
			buffer_printf(&log, "%s%s%s", shapes[shape][0], lines.items[i],
				      shapes[shape][1]);
		assert_decodes_to(&log, text);
	}
}

static void a_line_cut_anywhere_by_kernel_messages_is_joined(void **state)
{
	AUTO_FREE char *text = sample_text(2, 200);
	AUTO_LIST lines = one_copy(text);

	for (size_t cut = strlen(CONSOLE_MARKER); cut < strlen(lines.items[0]); cut++) {
		AUTO_BUFFER log = {0};

		for (size_t i = 0; i < lines.count; i++)
			buffer_printf(&log,
				      "05:00 %.*s[   12.345678] hrtimer: interrupt took 9 ns\r\n"
				      "05:00 rcu: a message without a time\r\n05:01 %s\r\n",
				      (int)cut, lines.items[i], lines.items[i] + cut);
		assert_decodes_to(&log, text);
	}
}

static void the_second_copy_makes_up_for_any_one_bad_byte(void **state)
{
	AUTO_FREE char *text = sample_text(3, 100);
	AUTO_FREE char *frame = console_frame(text);

	for (size_t at = 0; frame[at]; at++) {
		AUTO_BUFFER log = {0};

		buffer_add(&log, frame);
		log.data[at] = frame[at] == '0' ? '1' : '0';
		assert_decodes_to(&log, text);
	}
}

static void a_cut_off_frame_is_damaged_and_has_no_text(void **state)
{
	AUTO_FREE char *text = sample_text(4, 300);
	AUTO_FREE char *frame = console_frame(text);

	for (size_t length = strlen(CONSOLE_MARKER); length < strlen(frame) / 2 - 1; length++) {
		AUTO_FRAMES frames = console_decode(frame, length);

		assert_int_equal(frames.count, 1);
		assert_null(frames.items[0].text);
		assert_non_null(frames.items[0].damage);
	}
}

static void mixed_frames_are_told_apart_in_order(void **state)
{
	AUTO_BUFFER log = {0};

	for (size_t line = 0; line < 7; line++) {
		for (uint64_t seed = 0; seed < 3; seed++) {
			AUTO_FREE char *text = sample_text(seed, 450);
			AUTO_LIST lines = one_copy(text);

			if (seed != 1 || line != 3)
				buffer_printf(&log, "%s\n", lines.items[line]);
		}
	}

	AUTO_FRAMES frames = console_decode(log.data, log.length);
	AUTO_FREE char *first = sample_text(0, 450);
	AUTO_FREE char *last = sample_text(2, 450);

	assert_int_equal(frames.count, 3);
	assert_string_equal(frames.items[0].text, first);
	assert_string_equal(frames.items[1].damage, "1 of its 7 parts are missing or damaged");
	assert_int_equal(frames.items[1].line, 2);
	assert_string_equal(frames.items[2].text, last);
}

static void random_damage_never_gives_another_text(void **state)
{
	AUTO_FREE char *text = sample_text(5, 500);
	uint64_t seed = 5;
	unsigned whole = 0, damaged = 0;

	for (unsigned trial = 0; trial < 300; trial++) {
		AUTO_FREE char *log = console_frame(text);
		size_t length = strlen(log);

		for (unsigned hit = 0; hit < trial % 12; hit++)
			log[random_below(&seed, length)] = (char)random_next(&seed);

		AUTO_FRAMES frames = console_decode(log, length);

		assert_true(frames.count > 0);
		for (size_t i = 0; i < frames.count; i++)
			if (frames.items[i].text)
				assert_string_equal(frames.items[i].text, text);
		*(frames.items[0].text ? &whole : &damaged) += 1;
	}
	assert_true(whole > 0 && damaged > 0);
}

static void a_log_without_frames_has_none(void **state)
{
	AUTO_FRAMES empty = console_decode("", 0);
	AUTO_FRAMES plain = console_decode("Linux\n", 6);

	assert_int_equal(empty.count + plain.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_length_comes_back),
		cmocka_unit_test(prefixes_suffixes_and_line_ends_do_not_matter),
		cmocka_unit_test(a_line_cut_anywhere_by_kernel_messages_is_joined),
		cmocka_unit_test(the_second_copy_makes_up_for_any_one_bad_byte),
		cmocka_unit_test(a_cut_off_frame_is_damaged_and_has_no_text),
		cmocka_unit_test(mixed_frames_are_told_apart_in_order),
		cmocka_unit_test(random_damage_never_gives_another_text),
		cmocka_unit_test(a_log_without_frames_has_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
