#include "guest/harness/calibration.h"
#include "support/unit.h"

#define TARGET 0.035
#define FIXED_COST 0.002

/* The first sample of a case with these costs for each operation. */
static struct call_times first_sample(double timed, double untimed, uint64_t most)
{
	struct calibration calibration = {.count = 1};

	for (int calls = 0;; calls++) {
		double count = (double)calibration.count;
		struct call_times call = {calibration.count, count * timed,
					  FIXED_COST + count * (timed + untimed)};

		assert_true(calls <= 6);
		if (calibration.settled)
			return call;
		calibration_update(&calibration, &call, TARGET, most);
	}
}

static void a_sample_fills_its_time_at_any_speed(void **state)
{
	for (uint64_t nanoseconds = 1; nanoseconds < 10000000; nanoseconds *= 3) {
		struct call_times call = first_sample((double)nanoseconds / 1e9, 0, 0);

		assert_true(call.timed_seconds > 0.85 * TARGET &&
			    call.timed_seconds < 1.01 * TARGET);
	}
}

static void costly_set_up_bounds_the_count(void **state)
{
	assert_true(first_sample(1e-6, 1e-3, 0).wall_seconds < 3 * TARGET);
}

static void the_count_stays_between_one_and_its_limit(void **state)
{
	assert_int_equal(first_sample(2.0, 0, 0).count, 1);
	assert_int_equal(first_sample(1e-9, 0, 5000).count, 5000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_fills_its_time_at_any_speed),
		cmocka_unit_test(costly_set_up_bounds_the_count),
		cmocka_unit_test(the_count_stays_between_one_and_its_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
