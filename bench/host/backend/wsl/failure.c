#include "host/backend/wsl/failure.h"

#include <string.h>

#include "lib/base/list.h"
#include "lib/base/text.h"

#define CODE_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_/"

static const struct known_failure {
	const char *codes;
	bool is_fatal;
	const char *sentence;
} known_failures[] = {
	{"WSL_E_WSL_OPTIONAL_COMPONENT_REQUIRED REGDB_E_CLASSNOTREG 0x8007019e", true,
	 WSL_INSTALL_REMEDY},
	{"WSL_E_WSL1_NOT_SUPPORTED", true,
	 "WSL1 is not enabled. Run `wsl --install --enable-wsl1`, and restart Windows"},
	{"HCS_E_HYPERV_NOT_INSTALLED HCS_E_SERVICE_NOT_AVAILABLE "
	 "WSL_E_VIRTUAL_MACHINE_PLATFORM_REQUIRED 0x80370102 0x80370114",
	 true,
	 "virtualization is off. Turn it on in the firmware's settings, run "
	 "`wsl --install --no-distribution`, and restart Windows"},
	{"ERROR_ALREADY_EXISTS ERROR_FILE_EXISTS", true,
	 "the name or directory for guestbench's distribution is taken, and guestbench leaves that "
	 "one alone. Run the command again, which picks another"},
	{"WSL_E_IMPORT_FAILED WSL_E_NOT_A_LINUX_DISTRO", true,
	 "WSL could not unpack the image. Give --image a whole guestbench.tar.gz"},
	{"WSL_E_DISTRO_NOT_FOUND WSL_E_DISK_CORRUPTED ERROR_PATH_NOT_FOUND", true,
	 "guestbench's distribution was removed or damaged meanwhile. Run the command again"},
	{"ERROR_DISK_FULL", true, "the disk is full. Free some space on it"},
	{"WSL_E_CUSTOM_KERNEL_NOT_FOUND", false,
	 "WSL did not find the kernel or its modules. See whether a virus scanner took the copy "
	 "away, and check --kernel, --modules, and any kernel= in your own .wslconfig"},
	{"WSL_E_VM_CRASHED", false,
	 "the VM crashed. Check --cmdline, and build the kernel from Microsoft's configuration; "
	 "WSL keeps its log in %TEMP%\\wsl-crashes"},
	{"0x800705b4 ERROR_TIMEOUT HCS_E_CONNECTION_TIMEOUT WSAETIMEDOUT 0x8007274c", false,
	 "the VM did not answer in time. Build the kernel from Microsoft's configuration, or "
	 "allow longer with --set wsl2.kernelBootTimeout=120000"},
	{"E_OUTOFMEMORY ERROR_NOT_ENOUGH_MEMORY ERROR_NO_SYSTEM_RESOURCES 0x800705aa", false,
	 "Windows lacks memory for the VM. Close some programs, or use --set wsl2.memory=2GB"},
};

char *wsl_failure_code(const char *output)
{
	const char *path = NULL;

	for (const char *at = output; (at = strstr(at, "Wsl/")); at++)
		path = at;
	if (!path)
		return NULL;

	AUTO_FREE char *whole = xstrndup(path, strspn(path, CODE_CHARACTERS));

	return xstrdup(strrchr(whole, '/') + 1);
}

static const struct known_failure *find_failure(const char *code)
{
	for (size_t i = 0; i < COUNT_OF(known_failures); i++) {
		AUTO_LIST codes = {0};

		list_split(&codes, known_failures[i].codes, " ");
		if (list_contains(&codes, code))
			return &known_failures[i];
	}
	return NULL;
}

bool wsl_explain_failure(const char *output, struct error *error)
{
	AUTO_FREE char *code = wsl_failure_code(output);
	const struct known_failure *known = code ? find_failure(code) : NULL;
	AUTO_LIST lines = {0};

	if (known) {
		error_format(error, "%s (%s)", known->sentence, code);
		return known->is_fatal;
	}
	list_split(&lines, output, "\n");

	AUTO_FREE char *words = list_join(&lines, " ");

	error_format(error,
		     "wsl.exe failed. Try `wsl --update`, then a restart of Windows. It said: %s",
		     *words ? words : "nothing");
	return false;
}
