/* Bisection through the real plan and comparison, on a back end that makes its figures up. */
#include "host/plan/bisect.h"

#include <math.h>

#include "lib/base/random.h"
#include "lib/base/text.h"
#include "lib/result/reader.h"
#include "lib/result/writer.h"
#include "support/unit.h"

#define VARIANTS 16

/* The cost of each variant; 0 if it does not boot. */
static double costs[VARIANTS];
static double noise;
static uint64_t seed;
static unsigned boots;
static unsigned last_boot;
static char *out;
static char *workspace;
static struct bisection bisection;

static double uniform(void)
{
	return ((double)(random_next(&seed) >> 11) + 0.5) / 0x1p53;
}

static void *open_mock(const struct plan *plan, struct error *error)
{
	return costs;
}

static bool prepare_mock(void *session, struct variant *variant, struct error *error)
{
	variant->resources = (struct resources){0};
	return true;
}

static const char *mock_engine(void *session, const struct variant *variant)
{
	return variant->name;
}

static const char *mock_workspace(void *session)
{
	return workspace;
}

static bool run_mock(void *session, struct boot *boot)
{
	double cost = costs[atoi(boot->variant->name + 1)];
	double normal = sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform());

	if (boots == last_boot)
		boot->end = BOOT_ABORTED;
	if (boots == last_boot || !cost)
		return error_set(&boot->error, "no boot");

	AUTO_FREE char *id = xformat("%08u", ++boots);
	struct result *result = result_load("tests/data/results/minimal.json", NULL);

	result_set_text(&result->boot_id, id);
	metric_add_sample(result_add_metric(result, "made/up", "ns/op", BETTER_LOWER),
			  cost * exp(noise * normal));
	free(result_save(result, boot->binds[BIND_RESULTS].host_path, NULL));
	result_free(result);
	return true;
}

static bool close_mock(void *session, struct error *error)
{
	return true;
}

static void bisect(void)
{
	static const struct backend mock = {.name = "mock",
					    .open = open_mock,
					    .prepare = prepare_mock,
					    .engine = mock_engine,
					    .workspace = mock_workspace,
					    .run = run_mock,
					    .close = close_mock};
	static struct variant variants[VARIANT_LIMIT];
	struct plan plan = {.image = "LICENSE",
			    .out = out,
			    .variants = variants,
			    .variant_count = VARIANTS,
			    .command = "bisect"};
	char names[VARIANTS][8];

	for (int i = 0; i < VARIANTS; i++) {
		snprintf(names[i], sizeof(names[i]), "k%d", i);
		variants[i] = (struct variant){.name = names[i], .cmdline = "", .wsl_version = 2};
	}
	bisection_free(&bisection);
	bisection = (struct bisection){.margin = DEFAULT_MARGIN_PERCENT, .most_blocks = 30};

	struct runner *runner = runner_new(&plan, &mock);

	runner_run(runner, &(struct policy){policy_bisect, &bisection});
	runner_free(runner);
}

static void plant(int first, double percent)
{
	for (int i = first; i < VARIANTS; i++)
		costs[i] *= 1 + percent / 100;
}

static int start(void **state)
{
	for (int i = 0; i < VARIANTS; i++)
		costs[i] = 100;
	noise = 0.002;
	seed = 1;
	boots = 0;
	last_boot = ~0U;
	out = os_make_temporary_dir(NULL);
	workspace = os_make_temporary_dir(NULL);
	return 0;
}

static int finish(void **state)
{
	os_remove(out, NULL);
	os_remove(workspace, NULL);
	free(out);
	free(workspace);
	return 0;
}

static void assert_step(const struct trial *trial, const char *good, const char *bad)
{
	assert_non_null(trial);
	assert_string_equal(trial->variants[0].name, good);
	assert_string_equal(trial->variants[1].name, bad);
}

/* tests/slow/bisect.sh asks for 20 trials. */
static void a_change_of_5_percent_is_named_under_1_percent_of_noise(void **state)
{
	unsigned trials = getenv("BISECT_TRIALS") ? atoi(getenv("BISECT_TRIALS")) : 2;
	unsigned named = 0;
	unsigned wrong = 0;
	unsigned all_boots = 0;

	for (unsigned trial = 0; trial < trials; trial++) {
		AUTO_FREE char *bad = xformat("k%u", 1 + trial % (VARIANTS - 1));

		finish(state);
		start(state);
		seed = trial;
		noise = 0.01;
		plant(atoi(bad + 1), 5);
		bisect();

		const struct trial *found = bisection_largest(&bisection);

		named += found && text_equal(found->variants[1].name, bad) &&
			 !*bisection.failure.message;
		wrong += found && !text_equal(found->variants[1].name, bad);
		all_boots += boots;
	}
	print_message("%u of %u named, %u wrong, %u boots each\n", named, trials, wrong,
		      trials ? all_boots / trials : 0);
	assert_true(20 * named >= 19 * trials);
	assert_int_equal(wrong, 0);
}

static void equal_ends_are_no_change(void **state)
{
	bisect();
	assert_null(bisection.metric);
	assert_null(bisection_largest(&bisection));
	assert_string_equal(bisection.failure.message, "");
}

static void noise_that_hides_the_change_gives_no_answer(void **state)
{
	noise = 0.3;
	bisect();
	assert_null(bisection_largest(&bisection));
	assert_contains(bisection.failure.message, "30 boots of each did not show");
}

static void a_change_over_two_steps_names_both(void **state)
{
	plant(3, 2);
	plant(12, 3);
	bisect();
	assert_int_equal(bisection.found_count, 2);
	assert_step(&bisection.found[1], "k2", "k3");
	assert_step(bisection_largest(&bisection), "k11", "k12");
	assert_string_equal(bisection.failure.message, "");
}

static void two_equal_steps_side_by_side_are_both_named(void **state)
{
	plant(7, 2.5);
	plant(8, 2.5);
	bisect();
	assert_int_equal(bisection.found_count, 2);
	assert_string_equal(bisection.failure.message, "");
}

static void a_variant_that_does_not_boot_is_skipped(void **state)
{
	plant(10, -20);
	costs[7] = 0;
	bisect();
	assert_step(bisection_largest(&bisection), "k9", "k10");
	assert_true(list_contains(&bisection.skipped, "k7"));
	assert_string_equal(bisection.failure.message, "");
}

static void a_skipped_suspect_leaves_the_answer_open(void **state)
{
	plant(8, 10);
	costs[7] = 0;
	bisect();
	assert_step(bisection_largest(&bisection), "k6", "k8");
	assert_string_equal(bisection.found->untested.items[0], "k7");
	assert_contains(bisection.failure.message, "were skipped");
}

static void an_end_that_does_not_boot_cannot_be_judged(void **state)
{
	costs[VARIANTS - 1] = 0;
	bisect();
	assert_contains(bisection.failure.message, "no boot of k15");
}

static void it_resumes_and_repeats_no_boot(void **state)
{
	plant(5, 10);
	last_boot = 25;
	bisect();
	assert_null(bisection_largest(&bisection));
	last_boot = ~0U;
	bisect();
	assert_step(bisection_largest(&bisection), "k4", "k5");
	last_boot = boots;
	bisect();
	assert_step(bisection_largest(&bisection), "k4", "k5");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_change_of_5_percent_is_named_under_1_percent_of_noise),
		TEST(equal_ends_are_no_change),
		TEST(noise_that_hides_the_change_gives_no_answer),
		TEST(a_change_over_two_steps_names_both),
		TEST(two_equal_steps_side_by_side_are_both_named),
		TEST(a_variant_that_does_not_boot_is_skipped),
		TEST(a_skipped_suspect_leaves_the_answer_open),
		TEST(an_end_that_does_not_boot_cannot_be_judged),
		TEST(it_resumes_and_repeats_no_boot),
	};

	/* Thousands of results are flushed. */
	setenv("TMPDIR", "/dev/shm", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
