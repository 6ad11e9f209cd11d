/* Seeded simulations of whole reports. The seed is 1, and was never chosen. */
#include "support/unit.h"

#include <math.h>

#include "host/compare/comparison.h"
#include "lib/base/numbers.h"
#include "lib/base/random.h"
#include "lib/base/text.h"

/* The quick tier shows a gross error; tests/slow/statistics.sh asks for many more. */
#define REPORTS (getenv("REPORTS") ? atoi(getenv("REPORTS")) : 20)
#define METRICS 50
#define SIGMA 0.01
#define CONTROL 0
#define PLANTED 1

struct world {
	size_t boots[4]; /* of each variant, up to a 0 */
	double margin;
	bool two_modes;	 /* equally likely, 20 sigma apart */
	bool in_blocks;	 /* not interleaved */
	double missing;	 /* the chance that a boot lacks a metric */
	double zeros;	 /* the chance that a value is 0 */
	double drift;	 /* of every metric on variant 1 */
	double planted;	 /* in one metric on variant 1 */
	double stranger; /* in every metric but the control on variant 2 */
	double noisier;	 /* how many times as widely variant 1 scatters, if not 0 */
	size_t spared;	 /* how many metrics are no noisier */
};

struct rates {
	double false_verdict; /* reports with any */
	double found;
	double covered; /* intervals that hold the true change */
	double detectable;
};

static double uniform(uint64_t *state)
{
	return ((double)(random_next(state) >> 11) + 0.5) / 9007199254740992.0;
}

static double normal(uint64_t *state)
{
	double radius = sqrt(-2 * log(uniform(state)));

	return radius * cos(2 * M_PI * uniform(state));
}

static double true_change(const struct world *world, size_t variant, size_t metric)
{
	if (variant == 1 && metric == PLANTED)
		return world->planted;
	return variant == 2 && metric != CONTROL ? world->stranger : 0;
}

static double draw_value(const struct world *world, size_t variant, size_t metric, uint64_t *state)
{
	double sigmas = normal(state);

	if (variant == 1 && world->noisier && metric >= world->spared)
		sigmas *= world->noisier;
	if (world->two_modes && uniform(state) < 0.5)
		sigmas += 20;
	if (uniform(state) < world->missing)
		return NAN;
	if (uniform(state) < world->zeros)
		return 0;
	return 100 * exp(sigmas * SIGMA + true_change(world, variant, metric) +
			 (variant == 1 ? world->drift : 0));
}

static void make_variant(struct compared_variant *variant, const struct world *world, size_t index)
{
	variant->name = xformat("variant%zu", index);
	for (size_t boot = 0; boot < world->boots[index]; boot++) {
		struct result *result = result_new();
		AUTO_FREE char *id = xformat("%zu-%zu", index, boot);

		result_set_text(&result->boot_id, id);
		if (!world->in_blocks)
			json_object_set_new(result->extra, "plan",
					    json_pack("{ss}", "session", "one"));
		for (size_t i = 0; i < METRICS; i++) {
			AUTO_FREE char *name =
				xformat("%s/%02zu", i == CONTROL ? "control" : "ipc", i);

			metric_add_sample(result_add_metric(result, name, "ns/op", BETTER_LOWER),
					  1);
		}
		assert_true(variant_add(variant, result, NULL));
		result_free(result);
	}
	variant_finish(variant);
}

/* In place, since making the results again would take most of the time. */
static void redraw(struct compared_variant *variant, const struct world *world, size_t index,
		   uint64_t *state)
{
	for (size_t i = 0; i < METRICS; i++) {
		struct series *series = &variant->series[i];

		series->count = 0;
		for (size_t boot = 0; boot < variant->boot_count; boot++) {
			series->by_boot[boot] = draw_value(world, index, i, state);
			if (!isnan(series->by_boot[boot]))
				series->values[series->count++] = series->by_boot[boot];
		}
		series->median =
			series->count ? numbers_median(series->values, series->count) : NAN;
		result_set_text(&series->reason, "left out");
	}
}

static void score(struct rates *rates, const struct world *world,
		  const struct comparison *comparison)
{
	const struct change *planted = &comparison->pairs[0].changes[PLANTED];
	double truth = 100 * expm1(world->planted);
	bool any_false = false;

	for (size_t pair = 0; pair < comparison->pair_count; pair++) {
		for (size_t i = 0; i < METRICS; i++) {
			enum verdict verdict = comparison->pairs[pair].changes[i].verdict;

			any_false |= verdict == VERDICT_BETTER ||
				     (verdict == VERDICT_WORSE && !true_change(world, pair + 1, i));
		}
	}
	rates->false_verdict += any_false / (double)REPORTS;
	rates->found += (planted->verdict == VERDICT_WORSE) / (double)REPORTS;
	rates->covered += (planted->low <= truth && truth <= planted->high) / (double)REPORTS;
	rates->detectable += comparison->pairs[0].median_detectable / REPORTS;
}

static struct rates simulate(struct world world)
{
	struct compared_variant variants[4] = {0};
	struct rates rates = {0};
	uint64_t state = 1;
	size_t count = 0;

	for (; count < 4 && world.boots[count]; count++)
		make_variant(&variants[count], &world, count);
	for (int report = 0; report < REPORTS; report++) {
		for (size_t i = 0; i < count; i++)
			redraw(&variants[i], &world, i, &state);

		struct comparison *comparison = comparison_new(
			variants, count, &(struct compare_options){.margin = world.margin});

		score(&rates, &world, comparison);
		comparison_free(comparison);
	}
	for (size_t i = 0; i < count; i++)
		compared_variant_free(&variants[i]);
	print_message("# false %.1f%%, found %.1f%%, covered %.1f%%, detectable %.2f%%\n",
		      100 * rates.false_verdict, 100 * rates.found, 100 * rates.covered,
		      rates.detectable);
	return rates;
}

/* Three standard errors: with so many rates checked, two would fail a sound method by chance. */
static double sampling_error(double rate)
{
	return 3 * sqrt(rate * (1 - rate) / REPORTS);
}

static struct rates assert_honest(struct world world)
{
	struct rates rates = simulate(world);

	assert_true(rates.false_verdict <= 0.05 + sampling_error(0.05));
	return rates;
}

/* Most of these set no margin, so that the test alone has to hold the rate down. */
static void equal_variants_with_normal_boots(void **state)
{
	assert_honest((struct world){.boots = {4, 4}});
	assert_honest((struct world){.boots = {5, 5}});
	assert_honest((struct world){.boots = {5, 5, 5}});
}

static void equal_variants_with_two_modes(void **state)
{
	assert_honest((struct world){.boots = {5, 5}, .two_modes = true});
	assert_honest((struct world){.boots = {5, 5, 5}, .two_modes = true});
}

static void a_changed_variant_causes_no_false_verdict_in_another(void **state)
{
	assert_honest((struct world){.boots = {5, 5, 5}, .two_modes = true, .stranger = 1});
}

static void gaps_zeros_and_unequal_counts(void **state)
{
	assert_honest((struct world){.boots = {6, 5}, .missing = 0.1, .zeros = 0.2});
}

static void one_variant_is_noisier(void **state)
{
	static const double times[] = {1.5, 2, 3};

	for (size_t i = 0; i < COUNT_OF(times); i++) {
		assert_honest((struct world){.boots = {5, 5}, .noisier = times[i]});
		assert_honest((struct world){.boots = {8, 4}, .noisier = times[i]});
	}
	assert_honest((struct world){.boots = {8, 4}, .noisier = 1.0 / 3});
	assert_honest((struct world){.boots = {5, 5, 5}, .noisier = 3});
}

static void only_some_metrics_are_noisier(void **state)
{
	struct world too_few_to_tell = {.boots = {8, 4}, .noisier = 3, .spared = 45};

	assert_honest((struct world){.boots = {5, 5}, .noisier = 3, .spared = 40});
	assert_honest((struct world){.boots = {8, 4}, .noisier = 3, .spared = 40});
	/* A limit that docs/statistics.md states. */
	assert_true(simulate(too_few_to_tell).false_verdict <= 0.07 + sampling_error(0.07));
}

static void five_sigmas_are_found_nine_times_in_ten(void **state)
{
	struct world two = {.boots = {5, 5}, .margin = 2, .planted = 5 * SIGMA};
	struct world three = {.boots = {5, 5, 5}, .margin = 2, .planted = 5 * SIGMA};
	double least = REPORTS < 1000 ? 0.9 - sampling_error(0.9) : 0.9;
	struct rates rates = assert_honest(two);

	assert_true(rates.found >= least);
	assert_true(rates.covered >= 0.95 - sampling_error(0.95));
	assert_true(assert_honest(three).found >= least);
}

static void the_detectable_change_is_found_about_four_times_in_five(void **state)
{
	for (int noisier = 1; noisier <= 3; noisier += 2) {
		struct world world = {.boots = {5, 5}, .margin = 2, .noisier = noisier};

		world.planted = log1p(simulate(world).detectable / 100);
		assert_true(fabs(simulate(world).found - 0.8) <= 0.05 + sampling_error(0.8));
	}
}

static void the_control_takes_out_a_drift_between_blocks(void **state)
{
	struct world world = {.boots = {5, 5}, .margin = 2, .drift = 0.02};

	assert_true(simulate(world).false_verdict > 0.5);
	world.in_blocks = true;
	assert_honest(world);
	world.planted = 0.1;
	assert_true(assert_honest(world).found >= 0.9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_variants_with_normal_boots),
		cmocka_unit_test(equal_variants_with_two_modes),
		cmocka_unit_test(a_changed_variant_causes_no_false_verdict_in_another),
		cmocka_unit_test(gaps_zeros_and_unequal_counts),
		cmocka_unit_test(one_variant_is_noisier),
		cmocka_unit_test(only_some_metrics_are_noisier),
		cmocka_unit_test(five_sigmas_are_found_nine_times_in_ten),
		cmocka_unit_test(the_detectable_change_is_found_about_four_times_in_five),
		cmocka_unit_test(the_control_takes_out_a_drift_between_blocks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
