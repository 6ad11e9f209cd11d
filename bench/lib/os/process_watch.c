#include "lib/os/process_watch.h"

#include "lib/os/system.h"

enum process_end process_watch_check(const struct process *process, struct process_watch *watch)
{
	double now = os_seconds();

	if (os_interruption() && !process->uninterruptible)
		return PROCESS_INTERRUPTED;
	if (process->deadline_seconds > 0 && now - watch->started > process->deadline_seconds)
		return PROCESS_TIMED_OUT;
	if (!process->on_tick || now - watch->last_tick < TICK_SECONDS)
		return PROCESS_EXITED;
	watch->last_tick = now;
	return process->on_tick(process->context) ? PROCESS_EXITED : PROCESS_STOPPED;
}
