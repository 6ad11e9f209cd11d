#include "shutdown.h"

#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "lib/message.h"
#include "say.h"
#include "util.h"

#define GRACE_MS 2000

/* The wait is bounded even after SIGKILL: a process stuck in the kernel never ends. */
static void end_all_processes(int signal)
{
	int64_t deadline_ms = now_ms() + GRACE_MS;
	pid_t reaped;

	kill(-1, signal);
	kill(-1, SIGCONT);
	while ((reaped = waitpid(-1, NULL, WNOHANG)) >= 0 && now_ms() < deadline_ms)
		if (reaped == 0)
			pause_briefly();
}

/* A read-only file system is a clean one, with no journal to replay. */
static void make_disks_read_only(void)
{
	enum {
		SOURCE,
		TARGET,
		COLUMNS
	};
	static char mounts[65536];
	char *rest = mounts;

	read_file("/proc/mounts", mounts, sizeof(mounts));
	for (char *line; (line = strsep(&rest, "\n"));) {
		char *words[COLUMNS];

		if (split_words(line, " ", words, COLUMNS) < COLUMNS || words[SOURCE][0] != '/')
			continue;
		if (mount(NULL, words[TARGET], NULL, MS_REMOUNT | MS_RDONLY, NULL) != 0)
			say_failure("remount", words[TARGET]);
		/* FAT clears its dirty flag for certain only here. */
		if (strcmp(words[TARGET], "/") != 0)
			umount(words[TARGET]);
	}
}

void shut_down(void)
{
	end_all_processes(SIGTERM);
	end_all_processes(SIGKILL);
	sync();
	make_disks_read_only();
	message_send(MESSAGE_POWERING_OFF, 0, NULL);
	say("powering off", NULL);
	tcdrain(STDERR_FILENO);
	/* A kernel that cannot power off ends the caller, and the end of PID 1 is a panic. */
	if (fork() <= 0) {
		reboot(RB_POWER_OFF);
		say_failure("power off", "the machine");
	}
	for (;;)
		pause();
}
