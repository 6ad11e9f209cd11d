#include "guest/harness/schedule.h"

#include "guest/harness/registry.h"
#include "lib/base/text.h"
#include "lib/os/log.h"
#include "lib/os/system.h"

#define HEAVY_DEADLINE_FACTOR 10
#define FEWEST_IN_SLOW_DIR 2U

/* Many short samples: a shared core changes speed within a second, and the median outvotes that. */
static const struct pace {
	unsigned samples;
	unsigned sample_ms;
	/* The result is saved after each. */
	unsigned rounds;
} paces[] = {
	[PROFILE_FULL] = {15, 10, 5},
	[PROFILE_QUICK] = {7, 3, 3},
};

/* One visit to a job, at its place between the run's start (0) and its end (1). */
struct visit {
	double place;
	struct job *job;
};

/* A case's own figures are for the full profile, and shrink as the profile's do. */
static unsigned wanted_samples(const struct bench_case *bench_case,
			       const struct schedule_options *options)
{
	unsigned usual = paces[PROFILE_FULL].samples;
	unsigned own = bench_case->samples ? bench_case->samples : usual;

	if (options->smoke)
		return 1;
	return (own * paces[options->request->profile].samples + usual - 1) / usual;
}

static unsigned fewest_samples(const struct bench_case *bench_case,
			       const struct schedule_options *options)
{
	if (case_runs_in_dirs(bench_case))
		return FEWEST_IN_SLOW_DIR;
	return bench_case->samples ? wanted_samples(bench_case, options)
				   : paces[options->request->profile].rounds;
}

static double target_seconds(const struct bench_case *bench_case, enum profile profile)
{
	double usual = paces[PROFILE_FULL].sample_ms;
	double own = bench_case->sample_ms ? bench_case->sample_ms : usual;

	return own / 1000 * paces[profile].sample_ms / usual;
}

static void add_job(struct schedule *schedule, const struct schedule_options *options,
		    const struct bench_case *bench_case, struct dir *dir, struct result *result)
{
	AUTO_FREE char *name = dir && case_runs_in_dirs(bench_case)
				       ? xformat("%s/dir=%s", bench_case->name, dir->label)
				       : xstrdup(bench_case->name);

	if (!request_selects(options->request, name))
		return;

	struct metric *metric =
		result_add_metric(result, name, case_unit(bench_case), case_better(bench_case));

	metric->params = case_params(bench_case);
	metric_abandon(metric, METRIC_SKIPPED, "the run ended before this case");
	schedule->jobs[schedule->count] = (struct job){
		.number = schedule->count,
		.bench_case = bench_case,
		.dir = dir,
		.wanted_samples = wanted_samples(bench_case, options),
		.fewest_samples = fewest_samples(bench_case, options),
		.target_seconds = target_seconds(bench_case, options->request->profile),
		.deadline_seconds =
			options->deadline_seconds * (bench_case->heavy ? HEAVY_DEADLINE_FACTOR : 1),
		.smoke = options->smoke,
		.calibration = {.count = 1},
	};
	schedule->count++;
}

/* The directories come in the order tmpfs, root, ...: the first usable one is the best for a
 * non-file case. */
static struct dir *working_dir(struct dirs *dirs)
{
	return &dirs->items[dirs->items[0].problem ? 1 : 0];
}

struct schedule schedule_make(const struct schedule_options *options, struct dirs *dirs,
			      struct result *result)
{
	const struct registry *registry = registry_get();
	size_t first_metric = result->metric_count;
	struct schedule schedule = {
		.jobs = xcalloc(registry->count * dirs->count, sizeof(struct job)),
		.rounds = options->smoke ? 1 : paces[options->request->profile].rounds,
	};

	for (size_t i = 0; i < registry->count; i++) {
		const struct bench_case *bench_case = registry->cases[i];

		if (bench_case->heavy && options->request->profile == PROFILE_QUICK)
			continue;
		if (!case_runs_in_dirs(bench_case))
			add_job(&schedule, options, bench_case,
				bench_case->disk_bytes ? working_dir(dirs) : NULL, result);
		else
			for (size_t j = 0; j < dirs->count; j++)
				add_job(&schedule, options, bench_case, &dirs->items[j], result);
	}
	for (size_t i = 0; i < schedule.count; i++)
		schedule.jobs[i].metric = &result->metrics[first_metric + i];
	return schedule;
}

static int by_place(const void *left, const void *right)
{
	const struct visit *a = left;
	const struct visit *b = right;

	return a->place != b->place ? (a->place > b->place) - (a->place < b->place)
				    : (a->job > b->job) - (a->job < b->job);
}

/* Spaces each job's samples evenly over the run, however many it takes. */
static struct visit *plan_visits(const struct schedule *schedule, size_t *count)
{
	struct visit *visits = xcalloc(1, sizeof(*visits));

	*count = 0;
	for (size_t i = 0; i < schedule->count; i++) {
		struct job *job = &schedule->jobs[i];
		unsigned times = job->bench_case->shares ? 1 : job->wanted_samples;
		double offset = (double)i / (double)schedule->count;

		visits = xreallocarray(visits, *count + times, sizeof(*visits));
		for (unsigned visit = 0; visit < times; visit++)
			visits[(*count)++] = (struct visit){(visit + offset) / times, job};
	}
	qsort(visits, *count, sizeof(*visits), by_place);
	return visits;
}

static void sample_sharing_jobs(const struct schedule *schedule, const char *shares)
{
	AUTO_FREE struct job **members = xcalloc(schedule->count, sizeof(struct job *));
	unsigned turns = 0;
	size_t count = 0;

	for (size_t i = 0; i < schedule->count; i++) {
		struct job *job = &schedule->jobs[i];

		if (job->ended || !text_equal(job->bench_case->shares, shares))
			continue;
		members[count++] = job;
		if (job->wanted_samples > turns)
			turns = job->wanted_samples;
	}
	if (count)
		jobs_sample_together(members, count, turns);
}

void schedule_run(const struct schedule *schedule,
		  void (*after_sample)(void *context, bool round_ended), void *context)
{
	size_t count;
	AUTO_FREE struct visit *visits = plan_visits(schedule, &count);
	unsigned round = 0;

	for (size_t i = 0; i < count && !os_interruption(); i++) {
		struct job *job = visits[i].job;
		unsigned next_round = i + 1 < count
					      ? (unsigned)(visits[i + 1].place * schedule->rounds)
					      : schedule->rounds;

		log_progress((double)i / (double)count, "%s", job->metric->name);
		if (job->bench_case->shares)
			sample_sharing_jobs(schedule, job->bench_case->shares);
		else
			job_visit(job);
		if (next_round > round && !os_is_terminal(stderr) && !os_interruption())
			log_note("Round %u of %u done", next_round, schedule->rounds);
		after_sample(context, next_round > round);
		round = next_round;
	}
	log_progress_end();
}
