#include "host/backend/qemu/accelerator.h"

#include <string.h>
#include <unistd.h>

#include "host/backend/qemu/launch.h"
#include "host/backend/qemu/watch.h"
#include "lib/os/log.h"
#include "lib/os/system.h"

/* Under a working KVM the trial takes about a second. */
#define TRIAL_SECONDS 20.0

/*
 * On a nested host /dev/kvm may open and yet never boot a kernel. A kernel with no root panics
 * at the very end of its start-up, which is the proof. Returns NULL, or why KVM is of no use.
 */
static char *try_kvm(const struct qemu_guest *guest, double deadline_seconds)
{
	AUTO_FREE char *cmdline = launch_base_cmdline(guest->kernel.architecture, false);
	bool is_short = deadline_seconds > 0 && deadline_seconds < TRIAL_SECONDS;
	struct watch_limits limits = {.whole_seconds = is_short ? deadline_seconds : TRIAL_SECONDS};
	AUTO_LIST arguments = {0};
	AUTO_WATCH watch = {0};
	struct error error;

	launch_bare_arguments(guest, false, cmdline, &arguments);
	if (!watch_run(&arguments, limits, &watch, &error))
		return xstrdup(error.message);

	AUTO_FREE char *panic = watch_quote(&watch, "Unable to mount root");
	AUTO_FREE char *complaint = watch_complaint(&watch);

	if (*panic)
		return NULL;
	if (watch.outcome.end == PROCESS_EXITED && watch.outcome.status != 0)
		return xformat("KVM is not available (%s)", complaint);
	return xformat("KVM opens, but did not boot a kernel within %g s", limits.whole_seconds);
}

static bool was_tried(const struct qemu_guest *guests, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (strcmp(guests[i].kernel.hash.hex, guests[index].kernel.hash.hex) == 0)
			return true;
	return false;
}

bool accelerator_is_emulation(const struct plan *plan, const struct qemu_guest *guests)
{
	AUTO_FREE char *reason = NULL;

	if (plan->accelerator != ACCEL_AUTO)
		return plan->accelerator == ACCEL_TCG;
	if (plan->dry_run)
		return access("/dev/kvm", R_OK | W_OK) != 0;
	/* Each kernel gets a try, so that a broken one does not put the others under emulation. */
	for (size_t i = 0; i < plan->variant_count && !os_interruption(); i++) {
		if (was_tried(guests, i))
			continue;
		free(reason);
		reason = try_kvm(&guests[i], plan->deadline_seconds);
		if (!reason)
			return false;
	}
	if (!os_interruption())
		log_warning(
			"%s. The guests are emulated, so their figures do not show the hardware's "
			"speed. --accel tcg skips this trial.",
			reason);
	return true;
}
