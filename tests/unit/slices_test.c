#include "guest/harness/sample.h"
#include "lib/base/random.h"
#include "support/unit.h"

static const struct bench_case timed_case = {.name = "test"};
static struct slice items[MOST_SLICES];

static void add(struct slices *slices, unsigned count, float ns, float latency, float throughput)
{
	for (slices->items = items; count--; slices->operations++) {
		items[slices->count++] = (struct slice){ns, {latency, throughput}};
		slices->timed_ns += ns;
	}
}

static double cell(const json_t *table, const char *column, size_t row)
{
	return json_number_value(json_array_get(json_object_get(table, column), row));
}

static void slices_add_up_to_the_count(void **state)
{
	uint64_t seed = 1;

	for (int i = 0; i < 300; i++) {
		struct bench b = {.bench_case = &timed_case,
				  .count = 1 + random_below(&seed, 500),
				  .slices = items,
				  .slice_room = random_below(&seed, 8),
				  .slice_size = 1 + random_below(&seed, 100)};
		uint64_t total = 0;
		size_t calls = 0;

		for (uint64_t count; (count = bench_slice(&b)); calls++)
			total += count;
		assert_int_equal(total, b.count);
		assert_int_equal(b.slice_count, b.slice_room ? calls : 0);
		assert_true(calls <= (b.slice_room ? b.slice_room : 1) && b.was_timed &&
			    !b.start_ns);
	}
}

static void whole_batches_make_a_slice(void **state)
{
	struct bench b = {.bench_case = &timed_case,
			  .count = 150,
			  .target_ns = UINT32_MAX * 100ULL,
			  .slices = items,
			  .slice_room = 9,
			  .slice_size = 40};

	while (bench_batch(&b, 16)) {
		bench_start(&b);
		bench_stop(&b);
	}
	assert_int_equal(b.count, 160);
	assert_int_equal(b.slice_count, 4);
}

static void the_probes_alone_choose_the_state_and_a_stall_stays_in_the_mean(void **state)
{
	struct slices slices = {0};

	add(&slices, 10, 700, 1000, 1600);
	add(&slices, 29, 500, 1000, 1100);
	add(&slices, 1, 30500, 1000, 1100);
	add(&slices, 5, 900, 1800, 1980);

	json_auto_t *table = slices_to_json(&slices, &timed_case);

	assert_int_equal(json_array_size(json_object_get(table, "count")), 3);
	assert_true(cell(table, "count", 0) == 30 && cell(table, "throughput_ps", 0) == 1100);
	assert_true(cell(table, "median", 0) == 500);
	assert_true(cell(table, "median", 1) == 700 && cell(table, "latency_ps", 2) == 1800);
	assert_true(json_number_value(json_object_get(table, "mean")) == 1255.6);
}

static void a_disturbance_on_either_side_makes_a_slice_look_shared(void **state)
{
	struct probes one = slices_state((struct probes){1000, 1100}, (struct probes){9000, 1700});
	struct probes other =
		slices_state((struct probes){9000, 1700}, (struct probes){1000, 1100});

	assert_true(one.latency == 1000 && one.throughput == 1700);
	assert_memory_equal(&one, &other, sizeof(one));
}

/* As deep as in a result, and for 140 such metrics: every case, in six directories. */
static void a_host_that_never_settles_still_fits_the_file(void **state)
{
	struct slices slices = {0};
	uint64_t seed = 2;

	while (slices.count < MOST_SLICES)
		add(&slices, 1, 1000 + random_below(&seed, 100000) / 11.0F,
		    1000 + random_below(&seed, 3000), 1000 + random_below(&seed, 9000));

	json_auto_t *result =
		json_pack("{s[{so}]}", "metrics", "slices", slices_to_json(&slices, &timed_case));
	size_t bytes = json_dumpb(result, NULL, 0, JSON_INDENT(1) | JSON_REAL_PRECISION(10));

	assert_in_range(140 * bytes, 1, 700 * KIB);
}

static void a_coarse_clock_gets_longer_slices_or_none(void **state)
{
	assert_int_equal(slices_prepare(1000000), 0);
	assert_int_equal(slices_prepare(UINT64_MAX), 0);
	assert_int_equal(slices_prepare(100), 200000);
	assert_int_equal(slices_prepare(20), 100000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(slices_add_up_to_the_count),
		cmocka_unit_test(whole_batches_make_a_slice),
		cmocka_unit_test(the_probes_alone_choose_the_state_and_a_stall_stays_in_the_mean),
		cmocka_unit_test(a_disturbance_on_either_side_makes_a_slice_look_shared),
		cmocka_unit_test(a_host_that_never_settles_still_fits_the_file),
		cmocka_unit_test(a_coarse_clock_gets_longer_slices_or_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
