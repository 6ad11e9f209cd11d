#include "host/plan/bisect.h"

#include <math.h>

#include "lib/base/text.h"
#include "lib/os/log.h"
#include "lib/os/system.h"
#include "lib/result/reader.h"

/* A variant that gave no value in so many blocks is passed over. */
#define TRIES 2U
/* The rest of a change is searched for if it has at least this share. */
#define LEAST_SHARE 0.25

enum answer {
	ANSWER_OPEN,	 /* more boots could tell */
	ANSWER_UNUSABLE, /* the variant does not build, boot or measure */
	ANSWER_UNCLEAR,	 /* after the most boots */
	ANSWER_SAME,
	ANSWER_CHANGED,
};

/* The policy's surroundings during one call. */
struct call {
	struct bisection *bisection;
	struct runner *runner;
	struct block *block;
};

static double log_size(double percent)
{
	return log1p(percent / 100);
}

const struct change *trial_change(const struct trial *trial)
{
	return trial->comparison->pairs->changes;
}

static void trial_free(struct trial *trial)
{
	if (trial->comparison)
		comparison_free(trial->comparison);
	compared_variant_free(&trial->variants[0]);
	compared_variant_free(&trial->variants[1]);
	list_free(&trial->untested);
	free(trial->stage);
	*trial = (struct trial){0};
}

#define AUTO_TRIAL __attribute__((cleanup(trial_free))) struct trial

static void read_stage(struct compared_variant *variant, const char *out, const char *name,
		       const char *stage)
{
	AUTO_LIST files = {0};
	struct error error;

	variant->name = xstrdup(name);
	variant->path = path_join(out, name);
	os_list_dir(variant->path, &files, NULL);
	for (size_t i = 0; i < files.count; i++) {
		AUTO_FREE char *path = path_join(variant->path, files.items[i]);
		struct result *result =
			text_ends_with(path, ".json") ? result_load(path, &error) : NULL;

		if (result && !result->partial && text_equal(stamp_of(result).stage, stage))
			variant_add(variant, result, &error);
		result_free(result);
	}
	variant_finish(variant);
}

static void trial_read(struct trial *trial, const struct call *call, const char *kind,
		       const char *base, const char *other, double margin)
{
	struct compare_options options = {
		.margin = margin, .sequential = true, .filters = call->bisection->filters};

	if (call->bisection->metric)
		options.filters = (struct string_list){&call->bisection->metric, 1, 0};
	trial->stage = xformat("bisect %s %s..%s", kind, base, other);
	read_stage(&trial->variants[0], runner_plan(call->runner)->out, base, trial->stage);
	read_stage(&trial->variants[1], runner_plan(call->runner)->out, other, trial->stage);
	trial->comparison = comparison_new(trial->variants, 2, &options);
}

static bool add_to_block(const struct call *call, const char *name, bool explains)
{
	const struct history *history = call->bisection->history;
	struct plan *plan = runner_plan(call->runner);
	struct error error;
	size_t index = 0;

	while (index < plan->variant_count && !text_equal(plan->variants[index].name, name))
		index++;
	if (index == plan->variant_count &&
	    !history->add(history->state, call->runner, name, &error)) {
		if (!os_interruption())
			log_warning("%s: %s", name, error.message);
		return false;
	}
	plan->variants[index].request.explain = explains;
	call->block->variants[call->block->count++] = index;
	return true;
}

static size_t count_values(const struct trial *trial, size_t variant)
{
	size_t most = 0;

	for (size_t i = 0; i < trial->comparison->names.count; i++) {
		const struct series *series =
			variant_find(&trial->variants[variant], trial->comparison->names.items[i]);

		most = series && series->count > most ? series->count : most;
	}
	return most;
}

/* Asks for one more block of the trial, if that can help. */
static enum answer boot_more(const struct call *call, const struct trial *trial, bool explains)
{
	struct bisection *bisection = call->bisection;
	size_t blocks = trial->comparison->pairs->block_count;
	size_t tries = 0;

	for (size_t i = 0; i < bisection->booted.count; i++)
		tries += text_equal(bisection->booted.items[i], trial->stage);
	if ((tries >= TRIES || blocks >= TRIES) &&
	    (!count_values(trial, 0) || !count_values(trial, 1)))
		return ANSWER_UNUSABLE;
	if (blocks >= bisection->most_blocks || tries >= bisection->most_blocks)
		return ANSWER_UNCLEAR;
	call->block->count = 0;
	if (!add_to_block(call, trial->variants[0].name, explains) ||
	    !add_to_block(call, trial->variants[1].name, explains))
		return os_interruption() ? ANSWER_OPEN : ANSWER_UNUSABLE;
	list_add(&bisection->booted, trial->stage);
	call->block->stage = bisection->booted.items[bisection->booted.count - 1];
	snprintf(call->block->note, sizeof(call->block->note), "%s",
		 text_after(trial->stage, "bisect "));
	if (bisection->metric)
		list_add(&call->block->filters, bisection->metric);
	return ANSWER_OPEN;
}

static bool has_moved(const struct change *change)
{
	return (change->verdict == VERDICT_WORSE || change->verdict == VERDICT_BETTER) &&
	       isfinite(log_size(change->percent));
}

/* A worse metric comes before a better one. */
static bool is_better_lead(const struct change *change, const struct change *lead)
{
	if (!lead || change->explanatory)
		return !change->explanatory;
	if (change->verdict != lead->verdict)
		return change->verdict == VERDICT_WORSE;
	return percent_size(change->percent) > percent_size(lead->percent);
}

/* The first `good_count` of `good` are taken, and then `one_more` if it is not NULL. */
static void push_range(struct bisection *bisection, char *const *good, size_t good_count,
		       const char *one_more, const char *bad)
{
	struct range *range = &bisection->ranges[bisection->range_count++];

	*range = (struct range){.bad = xstrdup(bad), .outer_bad = xstrdup(bad)};
	for (size_t i = 0; i < good_count; i++)
		list_add(&range->good, good[i]);
	if (one_more)
		list_add(&range->good, one_more);
	range->outer_good_count = range->good.count;
}

static void range_free(struct range *range)
{
	list_free(&range->good);
	free(range->bad);
	free(range->outer_bad);
}

static void pop_range(struct bisection *bisection)
{
	range_free(&bisection->ranges[--bisection->range_count]);
}

static const char *last_good(const struct range *range)
{
	return range->good.items[range->good.count - 1];
}

/* A part of a change may lie within the margin that the whole exceeds. */
static double margin_for(const struct bisection *bisection, double size)
{
	return fmin(bisection->margin, round(1000 * fabs(size)) / 10);
}

static void explain_ends(struct bisection *bisection, const struct pair *pair, enum answer answer)
{
	if (answer == ANSWER_UNCLEAR)
		error_format(&bisection->failure,
			     "%u boots of each did not show whether %s and %s differ; raise "
			     "--boots or --margin, or narrow --filter",
			     bisection->most_blocks, pair->base->name, pair->other->name);
	else if (pair->gate != GATE_PASSES)
		error_format(&bisection->failure, "the ends cannot be compared: %s",
			     pair->gate_reason ? pair->gate_reason : "a metric rose from zero");
}

/* The first range's ends choose the metric. A later range is dropped unless it shows a change. */
static enum answer compare_ends(const struct call *call, struct range *range)
{
	struct bisection *bisection = call->bisection;
	double rest_margin = margin_for(bisection, LEAST_SHARE * log_size(bisection->percent));
	const struct change *lead = NULL;
	AUTO_TRIAL trial = {0};

	trial_read(&trial, call, "ends", last_good(range), range->bad,
		   bisection->metric ? rest_margin : bisection->margin);

	const struct pair *pair = trial.comparison->pairs;
	bool is_open = pair->block_count < TRIES;

	for (size_t i = 0; i < trial.comparison->names.count; i++) {
		if (has_moved(&pair->changes[i]) && is_better_lead(&pair->changes[i], lead))
			lead = &pair->changes[i];
		is_open |= change_is_open(pair, &pair->changes[i]);
	}
	if (lead) {
		log_note("From %s to %s, %s changes by %+.1f%%.", last_good(range), range->bad,
			 lead->name, lead->percent);
		range->size = range->outer_size = log_size(lead->percent);
		if (!bisection->metric) {
			bisection->metric = xstrdup(lead->name);
			bisection->percent = lead->percent;
		}
		return ANSWER_CHANGED;
	}

	enum answer answer = is_open ? boot_more(call, &trial, false) : ANSWER_SAME;

	if (answer != ANSWER_OPEN && !bisection->metric)
		explain_ends(bisection, pair, answer);
	if (answer != ANSWER_OPEN)
		pop_range(bisection);
	return answer;
}

/* A change and its interval, as shares of a size. They are NAN while there are too few boots. */
struct shares {
	double low;
	double estimate;
	double high;
};

static struct shares shares_of(const struct trial *trial, double size)
{
	if (!trial->comparison->names.count)
		return (struct shares){NAN, NAN, NAN};

	const struct change *change = trial_change(trial);

	return (struct shares){log_size(size > 0 ? change->low : change->high) / size,
			       log_size(change->percent) / size,
			       log_size(size > 0 ? change->high : change->low) / size};
}

/* Where both halves hold a part of the change, the search follows the larger part. */
static enum answer take_step(const struct call *call, struct range *range, const char *middle)
{
	AUTO_TRIAL trial = {0};

	trial_read(&trial, call, "step", last_good(range), middle, call->bisection->margin);

	struct shares share = shares_of(&trial, range->size);
	bool is_split = share.low > 0 && share.high < 1;
	bool is_bad = share.estimate > 0.5;

	if (!is_split && !(share.high < 0.5) && !(share.low > 0.5)) {
		enum answer answer = boot_more(call, &trial, false);

		if (answer != ANSWER_OPEN) {
			log_note("%s is skipped: %s.", middle,
				 answer == ANSWER_UNCLEAR ? "its boots are too noisy to place it"
							  : "it gives no figure");
			list_add(&call->bisection->skipped, middle);
		}
		return answer;
	}

	const struct change *change = trial_change(&trial);

	log_note("%s is %s: %+.1f%% against %s (95%%: %+.1f to %+.1f).", middle,
		 is_bad ? "bad" : "good", change->percent, last_good(range), change->low,
		 change->high);
	if (is_split)
		range->size *= is_bad ? share.estimate : 1 - share.estimate;
	if (is_bad)
		result_set_text(&range->bad, middle);
	else
		list_add(&range->good, middle);
	return is_bad ? ANSWER_CHANGED : ANSWER_SAME;
}

/* Replaces the range by what lies before and after its last pair, if that holds only a part. */
static void search_rest(struct bisection *bisection, const struct trial *found)
{
	struct range range = bisection->ranges[--bisection->range_count];
	struct shares share = shares_of(found, range.outer_size);
	const char *base = found->variants[0].name;
	size_t count = range.outer_good_count;

	if (share.high < 1 && share.estimate < 1 - LEAST_SHARE &&
	    bisection->found_count + bisection->range_count + 2 <= BISECT_PART_LIMIT) {
		if (!text_equal(range.bad, range.outer_bad))
			push_range(bisection, range.good.items, count, range.bad, range.outer_bad);
		if (!text_equal(base, range.good.items[count - 1]))
			push_range(bisection, range.good.items, count, NULL, base);
	}
	range_free(&range);
}

static enum answer confirm(const struct call *call, const struct range *range,
			   const struct string_list *untested)
{
	struct bisection *bisection = call->bisection;
	const struct history *history = bisection->history;
	AUTO_FREE char *parent =
		history && !untested->count ? history->parent(history->state, range->bad) : NULL;
	const char *base = parent ? parent : last_good(range);
	struct trial *trial = &bisection->found[bisection->found_count];

	trial_read(trial, call, "last", base, range->bad, margin_for(bisection, range->size / 2));

	const struct change *change = trial->comparison->names.count ? trial_change(trial) : NULL;

	if (change && has_moved(change) && change->rose == (range->size > 0)) {
		if (untested->count)
			error_format(&bisection->failure,
				     "a change lies after %s and up to %s, but those between were "
				     "skipped",
				     base, range->bad);
		list_extend(&trial->untested, untested);
		bisection->found_count++;
		search_rest(bisection, trial);
		return ANSWER_CHANGED;
	}

	bool is_open =
		!change || change->reason || change_is_open(trial->comparison->pairs, change);
	enum answer answer = is_open ? boot_more(call, trial, bisection->explains) : ANSWER_SAME;

	trial_free(trial);
	if (answer == ANSWER_OPEN)
		return answer;
	error_format(&bisection->failure,
		     "the steps led to %s and %s, but fresh boots did not confirm a change there; "
		     "it may be gradual, or the host too noisy",
		     base, range->bad);
	pop_range(bisection);
	return answer;
}

/* From the middle outwards. */
static void list_between(const struct plan *plan, const struct range *range,
			 struct string_list *names)
{
	size_t good = 0;
	size_t bad = 0;

	for (size_t i = 0; i < plan->variant_count; i++) {
		good = text_equal(plan->variants[i].name, last_good(range)) ? i : good;
		bad = text_equal(plan->variants[i].name, range->bad) ? i : bad;
	}
	for (size_t i = 0, middle = (good + bad) / 2; i + 1 < bad - good; i++)
		list_add(names, plan->variants[i % 2 ? middle + (i + 1) / 2 : middle - i / 2].name);
}

static enum answer narrow(const struct call *call)
{
	struct bisection *bisection = call->bisection;
	const struct history *history = bisection->history;
	struct range *range = &bisection->ranges[bisection->range_count - 1];
	AUTO_LIST between = {0};

	if (range->size == 0)
		return compare_ends(call, range);
	if (!history) {
		list_between(runner_plan(call->runner), range, &between);
	} else if (!history->between(history->state, &range->good, range->bad, &between,
				     &bisection->failure)) {
		pop_range(bisection);
		return ANSWER_UNUSABLE;
	}
	for (size_t i = 0; i < between.count; i++)
		if (!list_contains(&bisection->skipped, between.items[i]))
			return take_step(call, range, between.items[i]);
	return confirm(call, range, &between);
}

bool policy_bisect(void *state, struct runner *runner, struct block *block)
{
	struct bisection *bisection = state;
	const struct call call = {bisection, runner, block};
	const struct plan *plan = runner_plan(runner);
	AUTO_LIST first = {0};
	bool boots = false;

	list_add(&first, plan->variants->name);
	/* The policy is not asked again once it has no range left. */
	if (!bisection->range_count)
		push_range(bisection, first.items, 1, NULL,
			   plan->variants[plan->variant_count - 1].name);
	while (!boots && bisection->range_count)
		boots = narrow(&call) == ANSWER_OPEN;
	return boots && !os_interruption();
}

const struct trial *bisection_largest(const struct bisection *bisection)
{
	const struct trial *largest = bisection->found_count ? bisection->found : NULL;

	for (const struct trial *trial = bisection->found;
	     trial < bisection->found + bisection->found_count; trial++)
		if (percent_size(trial_change(trial)->percent) >
		    percent_size(trial_change(largest)->percent))
			largest = trial;
	return largest;
}

void bisection_free(struct bisection *bisection)
{
	while (bisection->range_count)
		pop_range(bisection);
	for (size_t i = 0; i < bisection->found_count; i++)
		trial_free(&bisection->found[i]);
	list_free(&bisection->skipped);
	list_free(&bisection->booted);
	free(bisection->metric);
}
