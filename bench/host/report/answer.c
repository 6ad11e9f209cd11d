/* What a comparison comes to, in plain words, and what to do next. */
#include <math.h>
#include <string.h>

#include "host/compare/names.h"
#include "host/report/sections.h"
#include "lib/base/text.h"
#include "lib/os/command_line.h"
#include "lib/os/system.h"

#define FINDINGS_OF_ONE_PAIR 8U
#define FINDINGS_OF_EACH_PAIR 3U
#define FINDINGS_IN_A_GROUP 3U
#define LONGEST_REASON 120U
#define HEADLINES_REPEATED 4U

struct findings {
	const struct change **items;
	size_t count;
};

static size_t count_noisy(const struct comparison *comparison, const struct pair *pair)
{
	size_t noisy = 0;

	for (size_t i = 0; i < comparison->names.count; i++)
		noisy += change_is_noisy(&pair->changes[i]);
	return noisy;
}

/* "No change found" is said only where the gate passes and no row would belie it. */
static const char *outcome_text(const struct comparison *comparison, const struct pair *pair)
{
	unsigned worse = (unsigned)pair->verdicts[VERDICT_WORSE];
	unsigned better = (unsigned)pair->verdicts[VERDICT_BETTER];
	unsigned noisy = (unsigned)count_noisy(comparison, pair);
	const char *metrics = count_text(pair->compared, "metric");

	if (worse || better)
		return phrase("%u worse and %u better, of %s", worse, better, metrics);
	if (noisy && (pair->gate == GATE_PASSES || pair->unjudged))
		return phrase("too noisy to tell in %u of %s", noisy, metrics);
	if (pair->gate != GATE_PASSES)
		return "";
	if (pair->verdicts[VERDICT_EQUIVALENT] == pair->compared)
		return phrase("no change over %g%% in %s", comparison->margin, metrics);
	return phrase("no change found in %s", metrics);
}

/* A long example in brackets is left to the sections that list what failed. */
static const char *reason_text(const struct pair *pair)
{
	const char *reason = pair->gate_reason ? pair->gate_reason : "";
	const char *example = strlen(reason) > LONGEST_REASON ? strstr(reason, " (") : NULL;

	return example ? phrase("%.*s", (int)(example - reason), reason) : reason;
}

static const char *headline(const struct comparison *comparison, const struct pair *pair)
{
	bool judged = pair->compared > pair->verdicts[VERDICT_TOO_FEW_BOOTS];

	return phrase("%s against %s: %s%s", pair->other->name, pair->base->name,
		      phrase_join(outcome_text(comparison, pair), "; ", reason_text(pair)),
		      judged && !pair->interleaved ? " (confounded)" : "");
}

/* A workload's user, system and waiting time follow every time that a person waits for. */
static bool is_part(const struct change *change)
{
	return name_is_of(change->name, "user") || name_is_of(change->name, "system") ||
	       name_is_of(change->name, "wait");
}

static int larger_first(const void *left, const void *right)
{
	const struct change *a = *(const struct change *const *)left;
	const struct change *b = *(const struct change *const *)right;
	double x = percent_size(a->percent);
	double y = percent_size(b->percent);

	if (is_part(a) != is_part(b))
		return is_part(a) ? 1 : -1;
	return x != y ? (x < y) - (x > y) : strcmp(a->name, b->name);
}

/* The caller frees the items. */
static struct findings findings_of(const struct comparison *comparison, const struct pair *pair)
{
	struct findings found = {xcalloc(comparison->names.count + 1, sizeof(void *)), 0};

	for (size_t i = 0; i < comparison->names.count; i++)
		if (change_is_finding(&pair->changes[i]))
			found.items[found.count++] = &pair->changes[i];
	qsort(found.items, found.count, sizeof(void *), larger_first);
	return found;
}

static bool in_one_group(const struct change *a, const struct change *b)
{
	return strncmp(a->name, b->name, strcspn(a->name, "/") + 1) == 0;
}

/* Keeps the largest, a few of each group, and always the largest that is worse. */
static void keep_largest(struct findings *found, size_t most)
{
	bool has_worse = false;
	size_t kept = 0;

	for (size_t i = 0; i < found->count; i++) {
		const struct change *change = found->items[i];
		bool first_worse = change->verdict == VERDICT_WORSE && !has_worse;
		size_t in_group = 0;

		for (size_t j = 0; j < kept; j++)
			in_group += in_one_group(found->items[j], change);
		if (first_worse || found->count <= most ||
		    (kept < most && in_group < FINDINGS_IN_A_GROUP))
			found->items[kept++] = change;
		has_worse |= first_worse;
	}
	found->count = kept;
}

static void tell_findings(struct page *page, const struct comparison *comparison,
			  const struct pair *pair)
{
	struct findings found = findings_of(comparison, pair);
	size_t all = found.count;
	AUTO_GRID grid = {.alignment = "l"};

	keep_largest(&found,
		     comparison->pair_count == 1 ? FINDINGS_OF_ONE_PAIR : FINDINGS_OF_EACH_PAIR);
	for (size_t i = 0; i < found.count; i++) {
		const struct change *first = found.items[i];

		for (size_t j = i; first && j < found.count; j++) {
			const struct change *change = found.items[j];

			if (!change || !in_one_group(first, change))
				continue;
			row_add(grid_add(&grid, ROW_DATA, j == i ? group_title(first->name) : ""),
				finding_text(pair, change), NULL, change_tone(change));
			found.items[j] = NULL;
		}
	}
	if (all > found.count)
		row_add(grid_add(&grid, ROW_PART, ""),
			phrase("%u more in the table", (unsigned)(all - found.count)), NULL,
			TONE_SOFT);
	if (grid.count)
		page->style->findings(page, &grid);
	free(found.items);
}

static bool is_timed_by_user(const char *metric)
{
	return name_is_of(metric, "wall") || name_is_of(metric, "figure");
}

/* A sweep is judged by what the user timed, if there is such a thing. */
static bool decides_sweep(const struct comparison *comparison, const struct change *change)
{
	if (is_timed_by_user(change->name))
		return true;
	for (size_t i = comparison->names.count; i-- > 0;)
		if (is_timed_by_user(comparison->names.items[i]))
			return false;
	return !change->explanatory && !change_is_of_control(change) &&
	       !text_after(change->name, "boot/");
}

/* One value against the first: its verdicts, and sums of the logarithms of its gains. */
struct score {
	const struct compared_variant *variant;
	size_t better;
	size_t worse;
	size_t compared;
	double least_gain;
	double gain;
	double most_gain;
};

static struct score score_of(const struct comparison *comparison, const struct pair *pair)
{
	struct score score = {.variant = pair->other};

	for (size_t i = 0; i < comparison->names.count; i++) {
		const struct change *change = &pair->changes[i];

		if (change->reason || !decides_sweep(comparison, change))
			continue;

		double sign = change->base->better == BETTER_HIGHER ? 1 : -1;
		double ends[] = {sign * log1p(change->low / 100), sign * log1p(change->high / 100)};

		score.compared++;
		score.better += change->verdict == VERDICT_BETTER;
		score.worse += change->verdict == VERDICT_WORSE;
		score.gain += sign * log1p(change->percent / 100);
		score.least_gain += fmin(ends[0], ends[1]);
		score.most_gain += fmax(ends[0], ends[1]);
	}
	return score;
}

static const char *swept_value(const struct compared_variant *variant)
{
	const char *setting = fact_text(variant, "sweep");

	return setting && strchr(setting, '=') ? strchr(setting, '=') + 1 : NULL;
}

/* From "wsl2.processors=4". WSL's parser wants each backslash doubled. */
static const char *line_to_write(const struct compared_variant *variant)
{
	const char *setting = fact_text(variant, "sweep");
	size_t section = strcspn(setting, ".=");
	AUTO_BUFFER line = {0};

	for (const char *at = setting + section + 1; *at; at++)
		buffer_printf(&line, *at == '\\' ? "\\%c" : "%c", *at);
	return phrase("write %s under [%.*s] in .wslconfig", buffer_text(&line), (int)section,
		      setting);
}

static const char *best_value_text(const struct comparison *comparison, const char *key,
				   struct score best)
{
	const char *close = "";

	for (size_t i = 0; i < comparison->pair_count; i++) {
		struct score score = score_of(comparison, &comparison->pairs[i]);

		if (score.variant != best.variant && !score.worse &&
		    score.most_gain >= best.least_gain)
			close = phrase_join(close, " or ", swept_value(score.variant));
	}
	return phrase("The best value of %s is %s%s: %s.", key, swept_value(best.variant),
		      *close ? phrase(", though not clearly better than %s", close) : "",
		      line_to_write(best.variant));
}

/* NULL unless the variants are the values of one sweep, each against the first. */
static const char *sweep_text(const struct comparison *comparison)
{
	struct score best = {.variant = comparison->variants};
	size_t better = 0;
	size_t worse = 0;
	bool judged = true;

	for (size_t i = 0; i < comparison->variant_count; i++)
		if (!swept_value(&comparison->variants[i]) || comparison->previous)
			return NULL;
	for (size_t i = 0; i < comparison->pair_count; i++) {
		const struct pair *pair = &comparison->pairs[i];
		struct score score = score_of(comparison, pair);

		judged &= !pair->gate_reason && score.compared;
		better += score.better;
		worse += score.worse;
		if (score.better && !score.worse && (!best.better || score.gain > best.gain))
			best = score;
	}

	const char *setting = fact_text(comparison->variants, "sweep");
	const char *key = phrase("%.*s", (int)strcspn(setting, "="), setting);

	if (!judged)
		return phrase("Not every value of %s could be judged, so none is named the best.",
			      key);
	if (!better && !worse)
		return phrase("No value of %s clearly differed from %s.", key,
			      swept_value(comparison->variants));
	if (better && !best.better)
		return phrase("No value of %s is best in everything; choose by --filter.", key);
	return best_value_text(comparison, key, best);
}

static const char *series_summary(const struct comparison *comparison)
{
	unsigned worse = 0;
	unsigned better = 0;
	unsigned open = 0;

	for (size_t i = 0; i < comparison->pair_count; i++) {
		const struct pair *pair = &comparison->pairs[i];

		worse += pair->gate == GATE_FAILS;
		better += pair->verdicts[VERDICT_BETTER] > 0;
		open += pair->gate == GATE_CANNOT_JUDGE || count_noisy(comparison, pair);
	}
	return phrase("%u comparisons: %u with worse or failed metrics, %u with better ones, %u "
		      "not judged in full",
		      (unsigned)comparison->pair_count, worse, better, open);
}

/* In a long series, a pair with nothing to tell is only counted. */
void tell_answer(struct page *page, const struct comparison *comparison)
{
	const char *sweep = sweep_text(comparison);
	bool is_long = comparison->pair_count > HEADLINES_REPEATED;

	if (sweep)
		page->style->title(page, sweep);
	if (is_long)
		page->style->title(page, series_summary(comparison));
	for (size_t i = 0; i < comparison->pair_count; i++) {
		const struct pair *pair = &comparison->pairs[i];

		if (is_long && pair->gate == GATE_PASSES && !pair->verdicts[VERDICT_BETTER] &&
		    !count_noisy(comparison, pair))
			continue;
		page->style->title(page, headline(comparison, pair));
		tell_findings(page, comparison, pair);
	}
}

void tell_commands(struct page *page, const struct comparison *comparison)
{
	AUTO_LIST told = {0};

	for (size_t i = 0; i < comparison->variant_count; i++) {
		const struct string_list *commands = &comparison->variants[i].commands;

		for (size_t j = 0; j < commands->count; j++)
			if (!list_contains(&told, commands->items[j]))
				list_add(&told, commands->items[j]);
	}
	if (told.count)
		page->style->heading(page, "To reproduce");
	for (size_t i = 0; i < told.count; i++)
		page->style->command(page, told.items[i]);
}

static void repeat_answer(struct page *page, const struct comparison *comparison)
{
	const char *sweep = sweep_text(comparison);

	if (comparison->pair_count > HEADLINES_REPEATED)
		terminal_line(page, series_summary(comparison), true);
	for (size_t i = 0;
	     comparison->pair_count <= HEADLINES_REPEATED && i < comparison->pair_count; i++) {
		const struct pair *pair = &comparison->pairs[i];
		struct findings found = findings_of(comparison, pair);

		terminal_line(page, headline(comparison, pair), true);
		if (found.count)
			terminal_line(page, finding_text(pair, found.items[0]), false);
		free(found.items);
	}
	if (sweep)
		terminal_line(page, sweep, true);
}

/* A bare launch under WSL gives a Windows path too, and its reader is at a Windows prompt. */
static void tell_next(struct page *page, const struct report_options *options)
{
	bool on_windows =
		os_path_separators[0] != '/' || (options->saved && strchr(options->saved, '\\'));
	AUTO_BUFFER line = {0};

	buffer_printf(&line, "guestbench%s %s %s", on_windows ? ".exe" : "", options->words[0],
		      options->all ? "--out report.html" : "--all");
	for (const char *const *word = options->words + 1; *word; word++) {
		if (on_windows)
			command_line_add(&line, *word);
		else
			buffer_printf(&line, " %s", phrase_of(text_shell_quote(*word)));
	}
	if (on_windows)
		terminal_path(page, phrase("Next: %s", line.data));
	else
		terminal_command(page, "Next: ", line.data);
}

void tell_last_lines(struct page *page, const struct comparison *comparison,
		     const struct report_options *options)
{
	if (comparison->pair_count)
		repeat_answer(page, comparison);
	if (options->saved)
		terminal_path(page, phrase("Result%s: %s",
					   comparison->variants->result_count > 1 ? "s" : "",
					   options->saved));
	if (options->html)
		terminal_path(page, phrase("Report: %s", options->html));
	if (options->words)
		tell_next(page, options);
}
