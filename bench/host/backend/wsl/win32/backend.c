/* The wsl back end: checks a plan, stages its files, and leaves the machine as it was. */
#include "host/backend/wsl/win32/places.h"
#include "host/backend/wsl/win32/session.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "lib/os/log.h"
#include "lib/os/win32/win32.h"

static void free_session(struct session *session)
{
	guard_close(&session->guard);
	for (size_t i = 0; i < session->plan->variant_count; i++)
		setup_free(&session->setups[i]);
	free(session->setups);
	free(session->engine);
	free(session->staging);
	free(session->image);
	free(session->distributions[0]);
	free(session->distributions[1]);
	list_free(&session->boot_ids);
	free(session);
}

static bool prepare(struct session *session, struct error *error)
{
	const struct plan *plan = session->plan;

	session->staging = places_staging_dir(session->guard.profile, error);
	if (!session->staging || !places_check_outside_wsl("--out", plan->out, error))
		return false;

	AUTO_FREE char *out = win32_real_path(plan->out);
	const char *rest = text_after_nocase(out, session->staging);

	if (rest && (!*rest || *rest == '\\'))
		return error_set(error, "--out is in %s, which guestbench removes when it ends",
				 session->staging);
	session->image = path_join(session->staging, "image.tar.gz");
	for (size_t i = 0; i < plan->variant_count; i++)
		if (!setup_make(&session->setups[i], &plan->variants[i], session->staging, i + 1,
				error))
			return error_set(error, "variant %s: %s", plan->variants[i].name,
					 error->message);
	if (!wsl_read_versions(&session->versions, error))
		return false;
	session->engine = xformat("wsl %s", session->versions.of[COMPONENT_WSL]);
	return true;
}

/* The originals may be inside WSL, or have names that .wslconfig cannot hold. */
static bool stage_files(struct session *session, struct error *error)
{
	AUTO_FREE char *host = path_join(session->staging, STAGED_HOST_DIR);
	bool staged = guard_make_staging(&session->guard, session->staging, error) &&
		      os_make_dirs(host, error) &&
		      os_copy_file(session->plan->image, session->image, error);

	for (size_t i = 0; staged && i < session->plan->variant_count; i++) {
		const struct setup *setup = &session->setups[i];

		staged = (!setup->kernel ||
			  os_copy_file(setup->variant->kernel, setup->kernel, error)) &&
			 (!setup->modules ||
			  os_copy_file(setup->variant->modules, setup->modules, error));
	}
	return staged;
}

/* Asks last, since copying from a distribution starts it. */
static bool stage_and_ask(struct session *session, struct error *error)
{
	struct guard *guard = &session->guard;
	AUTO_LIST running = {0};
	struct error undoing;

	if (stage_files(session, error) &&
	    consent_obtain(&guard->consent, &guard->journal.distributions, &running, error))
		return true;
	if (!guard_undo(guard, &undoing))
		log_error("%s", undoing.message);
	return false;
}

static void *open_session(const struct plan *plan, struct error *error)
{
	struct session *session = xcalloc(1, sizeof(*session));

	session->plan = plan;
	session->setups = xcalloc(plan->variant_count, sizeof(*session->setups));
	if (places_check_launch(error) && guard_open(&session->guard, plan->yes, error) &&
	    (plan->dry_run || guard_lock_and_repair(&session->guard, error)) &&
	    prepare(session, error) && (plan->dry_run || stage_and_ask(session, error))) {
		host_keep_awake(!plan->dry_run);
		return session;
	}
	free_session(session);
	return NULL;
}

static const char *name_engine(void *opened, const struct variant *variant)
{
	const struct session *session = opened;

	(void)variant;
	return session->engine;
}

static void name_copies(void *opened, const struct variant *variant, struct boot_files *files)
{
	const struct session *session = opened;
	const struct setup *setup = setup_of(session, variant);

	if (!session->plan->dry_run)
		*files = (struct boot_files){session->image, setup->kernel, setup->modules};
}

static bool close_session(void *opened, struct error *error)
{
	struct session *session = opened;
	bool undone = session->plan->dry_run || guard_undo(&session->guard, error);

	host_keep_awake(false);
	free_session(session);
	return undone;
}

BACKEND(.name = "wsl", .options = "--kernel --modules --cmdline --set --wsl-version",
	.open = open_session, .engine = name_engine, .name_copies = name_copies,
	.describe = session_describe, .boot = session_boot, .close = close_session)
