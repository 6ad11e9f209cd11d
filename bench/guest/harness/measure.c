/*
 * Each job's samples are spread evenly over the whole run, between those of all other jobs, so
 * that a host that drifts moves every metric and every directory alike.
 */
#include "guest/harness/measure.h"

#include <math.h>
#include <sys/statvfs.h>
#include <time.h>

#include "guest/harness/isolation.h"
#include "guest/harness/registry.h"
#include "guest/harness/sample.h"
#include "guest/harness/sampler.h"
#include "guest/harness/trust.h"
#include "guest/system/environment.h"
#include "guest/system/image.h"
#include "guest/system/procfs.h"
#include "guest/workload/trace.h"
#include "guest/workload/workload.h"
#include "lib/base/text.h"
#include "lib/os/log.h"
#include "lib/os/system.h"

#define PROGRESS_PERIOD_SECONDS 0.5
/* Progress wakes a terminal or the host. The next sample waits this long for them to finish. */
#define PROGRESS_SETTLE_SECONDS 0.01
/* Saving waits for the disk, which a run of a few metrics would notice. */
#define CHECKPOINT_PERIOD_SECONDS 0.5
#define SHORT_COMMAND_SECONDS 2.0
#define HEAVY_DEADLINE_FACTOR 10
#define FEWEST_IN_SLOW_DIR 2U
#define COUNTED_OPERATIONS 1024U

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

/* Slices need many processes and moments more than they need long samples. */
static const struct pace probed_paces[] = {
	[PROFILE_FULL] = {25, 5, 5},
	[PROFILE_QUICK] = {7, 3, 3},
};
/* A millisecond is a million instructions here, and counts hardly vary. */
static const struct pace counted_paces[] = {
	[PROFILE_FULL] = {5, 20, 5},
	[PROFILE_QUICK] = {3, 4, 3},
};

/* One visit to a job, at its place between the run's start (0) and its end (1). */
struct visit {
	double place;
	struct job *job;
};

/* Takes over `name`. The job's metrics are the last `metric_count` of the result. */
static struct job *add_job(struct measurement *run, char *name, struct dir *dir,
			   size_t metric_count)
{
	run->jobs = xreallocarray(run->jobs, run->job_count + 1, sizeof(struct job));
	run->jobs[run->job_count] =
		(struct job){.dir = dir, .result = run->result, .metric_count = metric_count};
	run->jobs[run->job_count].name = name;
	return &run->jobs[run->job_count++];
}

static enum profile pace_index(enum profile profile)
{
	return profile == PROFILE_QUICK ? PROFILE_QUICK : PROFILE_FULL;
}

/* The probes see one core, and nothing of a wait for a disk or for the host of a share. */
static bool suits_probes(const struct job *job)
{
	static const char *const local_types[] = {"ext2", "ext3", "ext4",     "xfs",	"btrfs",
						  "f2fs", "zfs",  "bcachefs", "overlay"};
	const struct bench_case *bench_case = job->bench_case;
	bool local = !job->dir || job->dir->in_memory;

	if (!local) {
		AUTO_FREE char *key = xformat("dir.%s.type", job->dir->label);

		for (size_t i = 0; i < COUNT_OF(local_types); i++)
			local |= text_equal(result_fact(job->result, key), local_types[i]);
	}
	return local && !job->smoke && !job->counted && bench_case->cpus <= 1 &&
	       !bench_case->shares && bench_case->limited_by != BENCH_DEVICE;
}

/* A case's own figures are for the full profile, and shrink as the profile's do. */
static void pace_case(struct job *job, enum profile profile)
{
	const struct bench_case *bench_case = job->bench_case;
	bool has_own = bench_case->samples || bench_case->sample_ms || bench_case->fixed_count ||
		       bench_case->heavy;
	const struct pace *table = job->counted			   ? counted_paces
				   : job->slices.items && !has_own ? probed_paces
								   : paces;
	const struct pace *pace = &table[pace_index(profile)];
	const struct pace *full = &table[PROFILE_FULL];
	unsigned samples =
		bench_case->samples && !job->counted ? bench_case->samples : full->samples;
	double sample_ms =
		bench_case->sample_ms && !job->counted ? bench_case->sample_ms : full->sample_ms;

	job->wanted_samples =
		job->smoke ? 1 : (samples * pace->samples + full->samples - 1) / full->samples;
	job->fewest_samples = bench_case->samples ? job->wanted_samples : pace->rounds;
	if (case_runs_in_dirs(bench_case))
		job->fewest_samples = FEWEST_IN_SLOW_DIR;
	job->target_seconds = sample_ms / 1000 * pace->sample_ms / full->sample_ms;
}

static void count_case(struct job *job)
{
	const char *reason =
		case_defies_counting(job->bench_case, job->dir && !job->dir->in_memory);
	uint64_t most = job->bench_case->max_count;

	result_set_text(&job->metric->unit, "insn/op");
	job->metric->better = BETTER_LOWER;
	/* Such a case has a cost that its operations share, so a count that varied would show. */
	if (most && !job->fixed_count)
		job->fixed_count = most < COUNTED_OPERATIONS ? most : COUNTED_OPERATIONS;
	if (reason && !(job->dir && job->dir->problem))
		job_end(job, METRIC_SKIPPED, reason);
}

/* Once the directories are known. One shared mapping holds all slices, so fork copies none. */
static void plan_cases(struct measurement *run)
{
	uint64_t slice_ns = slices_prepare(slices_clock_tick());

	run->slices = shared_memory((run->job_count + 1) * MOST_SLICES * sizeof(struct slice));
	for (size_t i = 0; i < run->job_count; i++) {
		struct job *job = &run->jobs[i];

		if (!job->bench_case)
			continue;
		if (job->counted)
			count_case(job);
		if (slice_ns && suits_probes(job))
			job->slices.items = run->slices + i * MOST_SLICES;
		pace_case(job, run->options.request->profile);

		double planned_ns = job->wanted_samples * job->target_seconds * 1e9;

		job->slices.length_ns =
			(uint64_t)fmax((double)slice_ns, 2 * planned_ns / MOST_SLICES);
	}
}

/* Last of all, since a larger heap would make every later fork slower. */
static void describe_cases(struct measurement *run)
{
	for (struct job *job = run->jobs; job < run->jobs + run->job_count; job++) {
		if (!job->bench_case)
			continue;

		bool sliced = job->slices.count && job->metric->status == METRIC_MEASURED;

		job->metric->extra =
			json_pack("{ss* ss* so*}", "title", job->bench_case->title, "summary",
				  job->bench_case->summary, "slices",
				  sliced ? slices_to_json(&job->slices, job->bench_case) : NULL);
	}
}

static void add_case(struct measurement *run, const struct bench_case *bench_case, struct dir *dir)
{
	AUTO_FREE char *name = dir && case_runs_in_dirs(bench_case)
				       ? xformat("%s/dir=%s", bench_case->name, dir->label)
				       : xstrdup(bench_case->name);

	if (!request_selects(run->options.request, name))
		return;

	struct job *job = add_job(run, xstrdup(name), dir, 1);
	struct metric *metric = result_add_metric(run->result, name, case_unit(bench_case),
						  case_better(bench_case));

	metric->params = case_params(bench_case);
	if (dir && dir != run->dirs.items && !case_runs_in_dirs(bench_case))
		metric_set_param(metric, "files", json_string("disk"));
	job->kind = &case_kind;
	job->bench_case = bench_case;
	job->deadline_seconds =
		run->options.deadline_seconds * (bench_case->heavy ? HEAVY_DEADLINE_FACTOR : 1);
	job->smoke = run->options.smoke;
	job->calibration.count = 1;
	job->fixed_count = bench_case->fixed_count;
	job->counted = run->options.request->count;
}

/* For files that are not what is measured: tmpfs comes first, and the Linux disk second. */
static struct dir *working_dir(struct dirs *dirs, bool executes)
{
	struct statvfs mount;
	bool suits = !dirs->items[0].problem &&
		     !(executes && statvfs(dirs->items[0].path, &mount) == 0 &&
		       mount.f_flag & ST_NOEXEC);

	return &dirs->items[suits ? 0 : 1];
}

/* `place` is NULL, unless the workload runs in that directory itself. */
static void add_workload(struct measurement *run, struct definition *definition, struct dir *dir,
			 const char *label, const char *place)
{
	const struct request *request = run->options.request;
	size_t earlier = run->result->metric_count;
	unsigned selected = workload_add_metrics(definition, request, label, run->result);

	if (!selected)
		return;

	struct job *job = add_job(run, xformat("work/%s/dir=%s", definition->name, label), dir,
				  run->result->metric_count - earlier);

	job->kind = &workload_kind;
	job->definition = definition;
	job->selected = selected;
	job->label = label;
	job->counted = request->count;
	job->place = place ? xstrdup(place) : NULL;
	job->deadline_seconds = run->options.deadline_seconds * HEAVY_DEADLINE_FACTOR;
	workload_pace(job, request->profile == PROFILE_QUICK, run->options.smoke);
}

static void add_workload_jobs(struct measurement *run, struct definition *definition)
{
	const struct request *request = run->options.request;
	struct dir *working = working_dir(&run->dirs, false);

	if (definition->in_place && definition->project)
		add_workload(run, definition, working, LABEL_OF_PROJECT, definition->project);
	else if (definition->in_place && !request->dir_labels.count)
		add_workload(run, definition, working, LABEL_OF_HERE, ".");
	for (struct dir *dir = run->dirs.items; dir < run->dirs.items + run->dirs.count; dir++) {
		if (!definition->in_place)
			add_workload(run, definition, dir, dir->label, NULL);
		else if (dir->given &&
			 !(definition->project && text_equal(dir->label, LABEL_OF_PROJECT)))
			add_workload(run, definition, working, dir->label, dir->path);
	}
}

static void add_jobs(struct measurement *run)
{
	const struct registry *registry = registry_get();
	struct dirs *dirs = &run->dirs;

	for (size_t i = 0; i < registry->count; i++) {
		const struct bench_case *bench_case = registry->cases[i];

		if (bench_case->heavy && run->options.request->profile == PROFILE_QUICK)
			continue;
		if (!case_runs_in_dirs(bench_case))
			add_case(run, bench_case,
				 bench_case->disk_bytes ? working_dir(dirs, bench_case->executes)
							: NULL);
		else
			for (size_t j = 0; j < dirs->count; j++)
				add_case(run, bench_case, &dirs->items[j]);
	}
	for (size_t i = 0; i < run->workloads.count; i++)
		add_workload_jobs(run, &run->workloads.items[i]);
}

/* False for bad input, such as a directory that the user named and the job cannot run in. */
static bool place_job(struct measurement *run, struct job *job, struct error *error)
{
	struct dir *dir = job->dir;
	struct error cause;

	if (!dir_open(&run->dirs, dir, run->options.deadline_seconds, run->result))
		return !dir->given || error_set(error, "cannot measure the directory %s: %s",
						dir->label, dir->problem);
	job->path = xformat("%s/%s-%03zu", dir->scratch.path, job->definition ? "work" : "case",
			    (size_t)(job - run->jobs));
	if (!job->definition)
		return true;
	if (!workload_prepare(job, job > run->jobs ? job - 1 : NULL, error))
		return false;
	if (job->place)
		dirs_describe(&run->dirs, job->label, job->place, run->result);
	if (job->place || workload_suits_dir(job, &cause))
		return true;
	job_end(job, METRIC_SKIPPED, cause.message);
	return !dir->given || error_set(error, "cannot run %s in the directory %s: %s",
					job->definition->name, dir->label, cause.message);
}

bool measurement_prepare(struct measurement *run, struct error *error)
{
	size_t next_metric = run->result->metric_count;

	if (!workloads_load(&run->workloads, run->options.request, error))
		return false;
	sample_prepare_process();
	add_jobs(run);
	for (struct job *job = run->jobs; job < run->jobs + run->job_count; job++) {
		job->metric = &run->result->metrics[next_metric];
		next_metric += job->metric_count;
		for (size_t i = 0; i < job->metric_count; i++)
			metric_abandon(&job->metric[i], METRIC_SKIPPED,
				       "the run ended before this case");
		if (job->dir && !place_job(run, job, error))
			return false;
	}
	plan_cases(run);
	return run->job_count ||
	       error_set(error,
			 "no metric of the %s profile matches --filter. It matches whole names, as "
			 "in 'sched/*' or 'fs/create/*'; `guestbench list` shows them",
			 profile_name(run->options.request->profile));
}

static const char *shared_buffers(const struct job *job)
{
	return job->bench_case ? job->bench_case->shares : NULL;
}

static int by_place(const void *left, const void *right)
{
	const struct visit *a = left;
	const struct visit *b = right;

	return a->place != b->place ? (a->place > b->place) - (a->place < b->place)
				    : (a->job > b->job) - (a->job < b->job);
}

static struct visit *plan_visits(const struct measurement *run, size_t *count)
{
	struct visit *visits = xcalloc(1, sizeof(*visits));

	*count = 0;
	for (size_t i = 0; i < run->job_count; i++) {
		struct job *job = &run->jobs[i];

		/* One visit sets the job up, and finds its count. */
		if (run->options.request->explain_only)
			job->wanted_samples = 1;

		unsigned times = shared_buffers(job) ? 1 : job->wanted_samples;
		double offset = (double)i / (double)run->job_count;

		visits = xreallocarray(visits, *count + times, sizeof(*visits));
		for (unsigned visit = 0; visit < times; visit++)
			visits[(*count)++] = (struct visit){(visit + offset) / times, job};
	}
	qsort(visits, *count, sizeof(*visits), by_place);
	return visits;
}

static void sample_sharing_jobs(const struct measurement *run, const char *shares)
{
	AUTO_FREE struct job **members = xcalloc(run->job_count, sizeof(struct job *));
	unsigned turns = 0;
	size_t count = 0;

	for (size_t i = 0; i < run->job_count; i++) {
		struct job *job = &run->jobs[i];

		if (job->ended || !text_equal(shared_buffers(job), shares))
			continue;
		members[count++] = job;
		if (job->wanted_samples > turns)
			turns = job->wanted_samples;
	}
	if (count)
		jobs_sample_together(members, count, turns);
}

/* Now and then for short samples, and always before a long one. */
static void show_progress(const struct job *job, double fraction)
{
	static double due;

	if (job->ended || (os_seconds() < due && job->bench_case && !job->bench_case->heavy))
		return;
	log_progress(fraction, "%s", job->name);
	os_sleep(PROGRESS_SETTLE_SECONDS);
	due = os_seconds() + PROGRESS_PERIOD_SECONDS;
}

static void note_first_sample(struct result *result)
{
	struct timespec now;

	if (result_fact_number(result, "run.first_sample_unix_ms") > 0 ||
	    !result_count_metrics(result, METRIC_MEASURED))
		return;
	clock_gettime(CLOCK_REALTIME, &now);
	result_set_fact_integer(result, "run.first_sample_unix_ms",
				now.tv_sec * 1000LL + now.tv_nsec / 1000000);
}

/* A short `-- COMMAND` is traced unasked, to say why it differs between directories. */
static bool wants_trace(const struct measurement *run, const struct job *job)
{
	unsigned dirs = 0;
	bool is_short = false;

	if (!job->definition || run->options.request->trace || !job->definition->words.count)
		return job->definition && run->options.request->trace;
	for (const struct job *other = run->jobs; other < run->jobs + run->job_count; other++) {
		if (other->definition != job->definition || !other->metric->sample_count ||
		    !(other->selected & 1U << QUANTITY_WALL))
			continue;
		dirs++;
		is_short |= metric_value(other->metric) < SHORT_COMMAND_SECONDS;
	}
	return dirs > 1 && is_short;
}

static bool wants_passes(const struct measurement *run, const struct job *job)
{
	return job->metric->status == METRIC_MEASURED &&
	       (wants_trace(run, job) || run->options.request->explain);
}

/* Whether a command is traced is known only when it has run in every directory. */
static bool may_want_passes(const struct measurement *run, const struct job *job)
{
	return wants_passes(run, job) || (job->definition && job->definition->words.count);
}

static void take_samples(struct measurement *run, struct store *store, struct trust *trust)
{
	unsigned rounds =
		run->options.smoke ? 1 : paces[pace_index(run->options.request->profile)].rounds;
	size_t count;
	AUTO_FREE struct visit *visits = plan_visits(run, &count);
	unsigned round = 0;
	double saved = os_seconds();

	for (size_t i = 0; i < count && !os_interruption(); i++) {
		struct job *job = visits[i].job;
		unsigned next_round =
			i + 1 < count ? (unsigned)(visits[i + 1].place * rounds) : rounds;

		show_progress(job, (double)i / (double)count);
		if (shared_buffers(job))
			sample_sharing_jobs(run, shared_buffers(job));
		else
			job_visit(job);
		if (job->ended && !may_want_passes(run, job) && !os_interruption())
			job_remove_files(job);
		note_first_sample(run->result);
		trust_observe(trust);
		if (next_round > round && !os_is_terminal(stderr) && !os_interruption())
			log_note("Round %u of %u done", next_round, rounds);
		if (next_round > round && os_seconds() > saved + CHECKPOINT_PERIOD_SECONDS) {
			store_checkpoint(store, run->result);
			saved = os_seconds();
		}
		round = next_round;
	}
}

/* After all samples, so that they disturb none. The samples stand even if a pass fails. */
static void take_passes(struct measurement *run)
{
	for (struct job *job = run->jobs; job < run->jobs + run->job_count; job++) {
		if (!os_interruption() && wants_passes(run, job)) {
			log_progress(1, "%s, untimed", job->name);
			if (wants_trace(run, job))
				trace_job(job);
			if (run->options.request->explain)
				sampler_explain(job, run->options.request);
		}
		if (!os_interruption())
			job_remove_files(job);
	}
	sampler_close();
	for (size_t i = 0; run->options.request->explain_only && i < run->result->metric_count; i++)
		if (run->result->metrics[i].status == METRIC_MEASURED)
			metric_abandon(&run->result->metrics[i], METRIC_SKIPPED,
				       "this run only sampled kernel functions");
}

static void note_own_memory(struct result *result)
{
	AUTO_FREE char *peak = procfs_field("/proc/self/status", "VmHWM");

	if (peak)
		result_set_fact_integer(result, "run.harness_peak_bytes",
					strtoll(peak, NULL, 10) * 1024);
}

void measurement_run(struct measurement *run, struct store *store)
{
	struct trust trust;

	trust_begin(&trust);
	trust.counted = run->options.request->count;
	take_samples(run, store, &trust);
	trust_end(&trust, run->result);
	describe_cases(run);
	take_passes(run);
	log_progress_end();
	run->result->partial = os_interruption() != 0;
	image_verify(run->result);
	note_own_memory(run->result);
	environment_record_config(run->result);
	if (run->options.smoke)
		result_warn(
			run->result,
			"--smoke only shows that the cases work; these numbers measure nothing");
}

void measurement_end(struct measurement *run)
{
	dirs_close(&run->dirs, run->options.deadline_seconds, run->result);
	definitions_free(&run->workloads);
	for (size_t i = 0; i < run->job_count; i++) {
		free(run->jobs[i].name);
		free(run->jobs[i].path);
		free(run->jobs[i].place);
		free(run->jobs[i].program);
	}
	free(run->jobs);
}
