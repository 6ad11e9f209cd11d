#include "host/backend/sandbox/bubblewrap.h"

#include <string.h>
#include <unistd.h>

#include "guest/system/procfs.h"
#include "host/plan/hosted/guest.h"
#include "lib/base/text.h"

#define WITHOUT_SANDBOX "`guestbench run` measures this kernel without a sandbox."

/* The cgroup namespace stays the host's, so that the suite sees the limits that it is under. */
void bubblewrap_add_command(const struct bubblewrap *bubblewrap, struct string_list *words)
{
	list_add_many(words, "bwrap", "--unshare-pid", "--unshare-net", "--unshare-ipc",
		      "--unshare-uts", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL",
		      NULL);
	if (bubblewrap->user_namespace)
		list_add_many(words, "--unshare-user", "--uid", "0", "--gid", "0", NULL);
	else /* so that under sudo, too, the user's own directories can be measured */
		list_add_many(words, "--cap-add", "CAP_DAC_OVERRIDE", NULL);
	list_add_many(words, "--bind", bubblewrap->root, "/", "--proc", "/proc", "--dev", "/dev",
		      "--tmpfs", "/dev/shm", "--tmpfs", "/run", "--ro-bind", "/sys", "/sys", NULL);
	list_add_many(words, "--hostname", "guestbench", "--chdir", "/root", "--clearenv", NULL);
	list_add_many(words, "--setenv", "container", "sandbox", "--setenv", "HOME", "/root",
		      "--setenv", "PATH", "/usr/local/bin:/usr/bin:/bin:/sbin", NULL);
}

static bool starts(const struct bubblewrap *bubblewrap, struct error *error)
{
	AUTO_LIST words = {0};

	bubblewrap_add_command(bubblewrap, &words);
	list_add_many(&words, "/sbin/init", "/bin/guestbench", "--version", NULL);
	return run_tool(&words, false, NULL, error);
}

static const char *how_to_allow(void)
{
	static const struct {
		const char *path;
		uint64_t denying;
		const char *remedy;
	} switches[] = {
		{"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", 1,
		 "AppArmor denies them to ordinary users here, as on Ubuntu 24.04. Use sudo, or "
		 "allow them until the next reboot:\n"
		 "  sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"},
		{"/proc/sys/kernel/unprivileged_userns_clone", 0,
		 "Use sudo, or allow them until the next reboot:\n"
		 "  sudo sysctl kernel.unprivileged_userns_clone=1"},
		{"/proc/sys/user/max_user_namespaces", 0,
		 "Use sudo, or allow them until the next reboot:\n"
		 "  sudo sysctl user.max_user_namespaces=1000"},
	};
	uint64_t value;

	for (size_t i = 0; i < COUNT_OF(switches); i++)
		if (procfs_number(switches[i].path, &value) && value == switches[i].denying)
			return switches[i].remedy;
	return "Use sudo; or, inside a container, start that container with --privileged.";
}

bool bubblewrap_try(struct bubblewrap *bubblewrap, struct error *error)
{
	bubblewrap->user_namespace = false;
	if (geteuid() == 0 && starts(bubblewrap, error))
		return true;
	bubblewrap->user_namespace = true;
	if (starts(bubblewrap, error))
		return true;
	if (text_after(error->message, "cannot run"))
		return error_set(error,
				 "%s\nThe sandbox needs bubblewrap: sudo apt-get install "
				 "bubblewrap\n" WITHOUT_SANDBOX,
				 error->message);
	if (strstr(error->message, "execvp") || !text_after(error->message, "bwrap:"))
		return error_set(error,
				 "the image does not start: %s\nIs it for this processor's "
				 "architecture?",
				 error->message);
	return error_set(error, "the sandbox cannot make its namespaces: %s\n%s\n" WITHOUT_SANDBOX,
			 error->message, how_to_allow());
}
