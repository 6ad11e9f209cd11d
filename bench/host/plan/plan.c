#include "host/plan/plan.h"

#include "host/plan/schedule.h"
#include "host/stats/stats.h"
#include "lib/os/log.h"
#include "lib/os/system.h"
#include "lib/result/writer.h"

#define DISCARD_LIMIT 3U

struct launch {
	const struct plan *plan;
	const struct backend *backend;
	void *session;
	struct side *sides;
	struct step_of_plan *steps;
	size_t step_count;
	/* Of the boots that gave a result: a failed one says little about those to come. */
	double timed_seconds;
	unsigned timed_boots;
};

static enum plan_end worse(enum plan_end left, enum plan_end right)
{
	return left > right ? left : right;
}

static enum plan_end refuse(const struct error *error)
{
	log_error("%s", error->message);
	return PLAN_REFUSED;
}

static void schedule(struct launch *launch)
{
	const struct plan *plan = launch->plan;
	AUTO_FREE struct standing *standings = xcalloc(plan->variant_count, sizeof(*standings));

	for (size_t i = 0; i < plan->variant_count; i++) {
		const struct side *side = &launch->sides[i];

		standings[i] = (struct standing){.name = side->name, .plan_id = side->plan_id};
		if (plan->adds_boots || !side->shelf.newest)
			continue;
		standings[i].finished = (unsigned)side->shelf.boot_ids.count;
		standings[i].last_session =
			json_string_value(plan_field(side->shelf.newest, "session"));
	}
	launch->steps = schedule_boots(standings, plan->variant_count, plan->boots, os_random(),
				       &launch->step_count);
}

static void announce(const struct launch *launch)
{
	const struct plan *plan = launch->plan;
	/* One named variant is half of a comparison whose other half comes later. */
	size_t variants = plan->variant_count < 2 ? 2 : plan->variant_count;
	AUTO_FREE char *scope = plan->variant_count < 2
					? xstrdup("against another variant")
					: xformat("on %u variants", (unsigned)variants);
	unsigned wanted = plan->boots * (unsigned)plan->variant_count;

	if (!plan->unnamed && !boots_can_give_verdict(plan->boots, plan->boots, variants))
		log_warning("--boots %u cannot give a verdict %s, only the changes; "
			    "that takes --boots %u",
			    plan->boots, scope, (unsigned)boots_needed(variants));
	if (!launch->step_count)
		log_note("Nothing to boot: %s holds all %u of the plan's results. A higher --boots "
			 "adds more.",
			 plan->out, wanted);
	else if (launch->step_count < wanted)
		log_note("Resuming: %s holds %u of the plan's %u results.", plan->out,
			 wanted - (unsigned)launch->step_count, wanted);
}

static void describe(const struct launch *launch)
{
	printf("A dry run: nothing is booted or changed.\nImage: %s\n", launch->plan->image);
	fflush(stdout);
	if (launch->backend->describe)
		launch->backend->describe(launch->session);
	for (size_t i = 0; i < launch->step_count; i++) {
		const struct side *side = &launch->sides[launch->steps[i].variant];

		printf("Boot %u of %u: %s, into %s\n", (unsigned)i + 1,
		       (unsigned)launch->step_count, side->name, side->shelf.dir);
	}
	if (launch->plan->variant_count > 1 && launch->step_count)
		puts("Each block is shuffled anew when the plan is run.");
}

static char *time_left(const struct launch *launch, size_t boots_left)
{
	if (!launch->timed_boots)
		return xstrdup("");

	unsigned seconds =
		(unsigned)(launch->timed_seconds / launch->timed_boots * (double)boots_left) + 1;
	unsigned minutes = (seconds + 30) / 60;

	if (seconds < 100)
		return xformat(" (about %u s left)", seconds);
	if (minutes < 100)
		return xformat(" (about %u min left)", minutes);
	return xformat(" (about %u h %u min left)", minutes / 60, minutes % 60);
}

static void stamp(const struct launch *launch, const struct step_of_plan *step,
		  struct result *result)
{
	const struct side *side = &launch->sides[step->variant];
	json_t *plan = json_pack("{ss ss si so sO}", "id", side->plan_id, "session",
				 step->session.text, "block", (int)step->block, "command",
				 json_text(launch->plan->command), "parts", side->parts);

	if (!launch->plan->unnamed)
		json_object_set_new(plan, "variant", json_text(side->name));
	json_object_set_new(result->extra, "plan", plan);
	result_set_text(&result->label, side->variant->label ? side->variant->label : side->name);
}

static bool may_count(const struct launch *launch, const struct result *result, struct error *error)
{
	if (!result || result->partial)
		return error_set(error, "the suite did not run to its end");
	for (size_t i = 0; i < launch->plan->variant_count; i++)
		if (list_contains(&launch->sides[i].shelf.boot_ids, result->boot_id))
			return error_set(error, "its boot id is that of an earlier result, so the "
						"machine did not start anew");
	return true;
}

/* A boot may have taken many minutes, so a full disk must not cost its result. */
static void rescue(const struct result *result)
{
	struct error error;
	AUTO_FREE char *dir = os_make_temporary_dir(&error);
	AUTO_FREE char *path = dir ? result_save(result, dir, &error) : NULL;

	if (path) {
		log_note("It is kept as %s", path);
		return;
	}

	AUTO_FREE char *text = result_to_text(result);

	fputs(text, stdout);
	log_note("It is on standard output.");
}

static enum plan_end keep(struct side *side, struct boot *boot)
{
	unsigned failed = (unsigned)result_count_metrics(boot->result, METRIC_FAILED);

	if (!shelf_add(&side->shelf, boot->result, &boot->error)) {
		log_error("cannot store the result: %s", boot->error.message);
		rescue(boot->result);
		return PLAN_STOPPED;
	}
	boot->result = NULL;
	if (failed)
		log_warning("%u of this boot's metrics failed; %s gives the reasons", failed,
			    side->shelf.newest_path);
	return failed ? PLAN_FLAWED : PLAN_DONE;
}

static enum plan_end set_aside(const struct side *side, const struct boot *boot, enum boot_end end)
{
	if (os_interruption()) {
		log_note("The boot of %s was interrupted.", side->name);
	} else if (end == BOOT_ABORTED) {
		log_error("%s", boot->error.message);
	} else {
		log_error("the boot of %s failed: %s", side->name, boot->error.message);
	}
	if (!os_interruption() && !boot->bad_input)
		shelf_keep_console(&side->shelf, &boot->console);
	if (boot->result)
		shelf_set_aside(&side->shelf, boot->result);
	if (end != BOOT_ABORTED)
		return PLAN_FLAWED;
	return boot->bad_input ? PLAN_REFUSED : PLAN_STOPPED;
}

static void boot_free(struct boot *boot)
{
	result_free(boot->result);
	buffer_free(&boot->console);
}

static enum boot_end boot_undisturbed(struct launch *launch, const struct side *side,
				      struct boot *boot)
{
	for (unsigned discarded = 0;; discarded++) {
		double started = os_seconds();

		*boot = (struct boot){.variant = side->variant};

		enum boot_end end = launch->backend->boot(launch->session, boot);

		if (end == BOOT_CHECKED) {
			launch->timed_seconds += os_seconds() - started;
			launch->timed_boots++;
		}
		if (end != BOOT_DISCARDED || discarded == DISCARD_LIMIT || os_interruption())
			return end;
		log_warning("booting %s again: %s", side->name, boot->error.message);
		boot_free(boot);
	}
}

static enum plan_end take_step(struct launch *launch, const struct step_of_plan *step)
{
	struct side *side = &launch->sides[step->variant];
	struct boot boot;
	enum boot_end end = boot_undisturbed(launch, side, &boot);

	log_progress_end();
	if (boot.result)
		stamp(launch, step, boot.result);

	enum plan_end outcome = end == BOOT_CHECKED && may_count(launch, boot.result, &boot.error)
					? keep(side, &boot)
					: set_aside(side, &boot, end);

	boot_free(&boot);
	return outcome;
}

static enum plan_end take_steps(struct launch *launch)
{
	enum plan_end end = PLAN_DONE;
	struct error error;

	for (size_t i = 0; i < launch->plan->variant_count; i++)
		if (!store_make_dir(launch->plan->out, launch->sides[i].name, &error))
			return refuse(&error);
	for (size_t i = 0; i < launch->step_count && end < PLAN_STOPPED && !os_interruption();
	     i++) {
		const struct step_of_plan *step = &launch->steps[i];
		AUTO_FREE char *left = time_left(launch, launch->step_count - i);

		if (!launch->plan->adds_boots)
			log_note("Boot %u of %u: %s%s", (unsigned)i + 1,
				 (unsigned)launch->step_count, launch->sides[step->variant].name,
				 left);
		end = worse(end, take_step(launch, step));
	}
	for (size_t i = 0; i < launch->plan->variant_count; i++)
		shelf_remove_if_empty(&launch->sides[i].shelf);
	if (os_interruption())
		end = PLAN_STOPPED;
	if (end == PLAN_STOPPED && !launch->plan->adds_boots)
		log_note("The same command goes on from here, and repeats no finished boot.");
	return end;
}

static enum plan_end launch_boots(struct launch *launch)
{
	const struct plan *plan = launch->plan;
	struct error error;
	struct os_lock *lock = plan->dry_run ? NULL : store_lock(plan->out, &error);
	enum plan_end end = PLAN_DONE;

	if (!lock && !plan->dry_run)
		return refuse(&error);
	if (sides_read(launch->sides, plan, launch->backend, launch->session, &error)) {
		schedule(launch);
		announce(launch);
		if (plan->dry_run)
			describe(launch);
		else
			end = take_steps(launch);
		free(launch->steps);
	} else {
		end = refuse(&error);
	}
	if (lock)
		store_unlock(lock, plan->out);
	return end;
}

enum plan_end plan_carry_out(const struct plan *plan, const struct backend *backend,
			     struct side *sides)
{
	struct launch launch = {.plan = plan, .backend = backend, .sides = sides};
	struct error error;

	launch.session = backend->open(plan, &error);
	if (!launch.session)
		return os_interruption() ? PLAN_STOPPED : refuse(&error);

	enum plan_end end = launch_boots(&launch);

	if (backend->close(launch.session, &error))
		return end;
	log_error("%s", error.message);
	return worse(end, PLAN_FLAWED);
}
