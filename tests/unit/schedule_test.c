#include "host/plan/schedule.h"

#include "lib/base/text.h"
#include "support/unit.h"

#define BOOTS 5U

struct history {
	struct standing variants[3];
	struct session_id sessions[3];
	uint64_t seed;
};

static struct history new_history(void)
{
	return (struct history){.variants = {{"a", "1"}, {"b", "2"}, {"c", "3"}}};
}

/* Runs the plan of `count` variants from `first`, and stops after `limit` boots. */
static size_t launch(struct history *history, size_t first, size_t count, unsigned boots,
		     size_t limit)
{
	size_t step_count;
	AUTO_FREE struct step_of_plan *steps = schedule_boots(history->variants + first, count,
							      boots, ++history->seed, &step_count);

	for (size_t i = 0; i < step_count && i < limit; i++) {
		size_t variant = first + steps[i].variant;

		assert_int_equal(steps[i].block, ++history->variants[variant].finished);
		history->sessions[variant] = steps[i].session;
		history->variants[variant].last_session = history->sessions[variant].text;
	}
	return step_count;
}

static bool share_session(const struct history *history, size_t left, size_t right)
{
	return text_equal(history->sessions[left].text, history->sessions[right].text);
}

static void every_order_of_a_block_is_as_likely(void **state)
{
	struct history history = new_history();
	unsigned orders[3][3] = {{0}};
	size_t count;
	AUTO_FREE struct step_of_plan *steps = schedule_boots(history.variants, 3, 6000, 1, &count);

	assert_int_equal(count, 18000);
	for (size_t i = 0; i < count; i += 3) {
		assert_int_equal(1 << steps[i].variant | 1 << steps[i + 1].variant |
					 1 << steps[i + 2].variant,
				 7);
		orders[steps[i].variant][steps[i + 1].variant]++;
	}
	for (size_t first = 0; first < 3; first++)
		for (size_t second = 0; second < 3; second++)
			if (first != second)
				assert_in_range(orders[first][second], 880, 1120);
}

static void a_resumed_plan_keeps_its_session(void **state)
{
	for (size_t stop = 1; stop <= 3 * BOOTS; stop++) {
		struct history history = new_history();
		struct session_id first = {""};

		launch(&history, 0, 3, BOOTS, stop);
		for (size_t i = 0; i < 3; i++)
			if (history.variants[i].finished)
				first = history.sessions[i];
		assert_int_equal(launch(&history, 0, 3, BOOTS, SIZE_MAX), 3 * BOOTS - stop);
		for (size_t i = 0; i < 3; i++)
			assert_string_equal(history.sessions[i].text, first.text);
	}
}

static void before_and_after_differ_in_session(void **state)
{
	struct history history = new_history();

	launch(&history, 0, 1, BOOTS, SIZE_MAX);
	assert_int_equal(launch(&history, 0, 2, BOOTS, SIZE_MAX), BOOTS);
	assert_false(share_session(&history, 0, 1));
}

static void boots_added_to_one_side_are_not_interleaved(void **state)
{
	struct history history = new_history();

	launch(&history, 0, 2, BOOTS, SIZE_MAX);
	launch(&history, 1, 1, BOOTS + 1, SIZE_MAX);
	assert_false(share_session(&history, 0, 1));
	launch(&history, 0, 2, BOOTS + 1, SIZE_MAX);
	assert_false(share_session(&history, 0, 1));
}

static void a_side_that_failed_catches_up_in_a_session_of_its_own(void **state)
{
	struct history history = new_history();

	launch(&history, 0, 2, BOOTS, SIZE_MAX);
	history.variants[1].finished -= 2;

	struct history more = history;

	launch(&history, 0, 2, BOOTS, SIZE_MAX);
	assert_false(share_session(&history, 0, 1));
	launch(&more, 0, 2, BOOTS + 1, SIZE_MAX);
	assert_true(share_session(&more, 0, 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_order_of_a_block_is_as_likely),
		cmocka_unit_test(a_resumed_plan_keeps_its_session),
		cmocka_unit_test(before_and_after_differ_in_session),
		cmocka_unit_test(boots_added_to_one_side_are_not_interleaved),
		cmocka_unit_test(a_side_that_failed_catches_up_in_a_session_of_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
