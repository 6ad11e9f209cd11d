/*
 * A mock for WSL's /init, which tests/support/wsl-boot.sh boots. As PID 1 it starts a
 * distribution in WSL's order and makes one launch. Later, `/init [-e ARGV... | -- TEXT]` makes
 * another, as wsl.exe would. Called as wslinfo, it prints a version.
 */
#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define MOST_WORDS 256
#define MUST(condition) must(condition, #condition)

/* WSL's own options, but for the transport: it passes a socket, which QEMU cannot serve. */
#define DRIVE_OPTIONS                                                                              \
	"msize=65536,trans=virtio,cache=mmap,noatime,aname=drvfs;path=C:\\;uid=0;gid=0;"           \
	"symlinkroot=/mnt/"

static void must(bool condition, const char *text)
{
	if (condition)
		return;
	perror(text);
	exit(1);
}

/* The file holds words, each ended by a NUL. */
static void read_words(const char *path, char **words)
{
	FILE *file = fopen(path, "re");
	size_t count = 0;
	size_t size = 0;

	MUST(file != NULL);
	while (count < MOST_WORDS - 1 && getdelim(&words[count], &size, '\0', file) > 0) {
		count++;
		size = 0;
	}
	words[count] = NULL;
	fclose(file);
}

static void load_modules(void)
{
	glob_t found = {0};

	glob("/modules/*.ko", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int module = open(found.gl_pathv[i], O_RDONLY);

		if (syscall(SYS_finit_module, module, "", 0) != 0)
			perror(found.gl_pathv[i]);
		close(module);
	}
}

static void mount_new(const char *type, const char *target)
{
	mkdir(target, 0755);
	must(mount("none", target, type, 0, NULL) == 0, target);
}

static void enter_distribution(void)
{
	mount_new("devtmpfs", "/dev");
	mkdir("/distro", 0755);
	/* WSL adds data=ordered: the default with a journal, and refused without one. */
	MUST(mount("/dev/vda", "/distro", "ext4", 0, "discard,errors=remount-ro") == 0);
	MUST(close(open("/distro/init", O_WRONLY | O_CREAT | O_TRUNC, 0755)) == 0);
	MUST(mount("/init", "/distro/init", NULL, MS_BIND, NULL) == 0);
	MUST(chdir("/distro") == 0 && mount(".", "/", NULL, MS_MOVE, NULL) == 0);
	MUST(chroot(".") == 0 && chdir("/") == 0);
}

static void make_base_mounts(void)
{
	mount_new("devtmpfs", "/dev");
	mount_new("devpts", "/dev/pts");
	mount_new("proc", "/proc");
	mount_new("sysfs", "/sys");
	mount_new("cgroup2", "/sys/fs/cgroup");
	mount_new("tmpfs", "/run");
	mount_new("tmpfs", "/run/shm");
	mount_new("tmpfs", "/mnt/wsl");
	mkdir("/tmp", 01777);
	mkdir("/run/WSL", 0755);
	mkdir("/dev/shm", 0755);
	MUST(mount("/run/shm", "/dev/shm", NULL, MS_BIND, NULL) == 0);
}

static void write_files(void)
{
	FILE *hostname = fopen("/etc/hostname", "w");

	MUST(hostname && fputs("mock\n", hostname) >= 0 && fclose(hostname) == 0);
	symlink("/init", "/bin/wslpath");
	symlink("/init", "/bin/wslinfo");
	symlink("/init", "/sbin/mount.drvfs");
}

static void raise_loopback(void)
{
	struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
	int control = socket(AF_INET, SOCK_DGRAM, 0);

	MUST(ioctl(control, SIOCSIFFLAGS, &request) == 0);
	close(control);
}

/* As wsl.exe reports it: the raw wait status after a signal. */
static int wait_for(pid_t child)
{
	int status = 0;

	while (waitpid(-1, &status, 0) != child)
		continue;
	return WIFEXITED(status) ? WEXITSTATUS(status) : status;
}

/* The directory comes first, so a failed mount leaves a plain /mnt/c. */
static void mount_drive(void)
{
	pid_t child;

	mkdir("/mnt/c", 0777);
	child = fork();
	if (child == 0) {
		execl("/bin/mount", "/bin/mount", "-i", "-t", "9p", "C:\\", "/mnt/c", "-o",
		      DRIVE_OPTIONS, NULL);
		_exit(127);
	}
	if (wait_for(child) != 0)
		puts("mock: failed to mount C:\\");
}

static void write_line(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	must(file && fprintf(file, "%s\n", text) > 0 && fclose(file) == 0, path);
}

/* As releases after 2.9.4 do: a hundredth of a CPU is kept from the distributions. */
static void cap_cpus(void)
{
	char limit[32];

	snprintf(limit, sizeof(limit), "%ld 100000", sysconf(_SC_NPROCESSORS_ONLN) * 100000 - 1000);
	write_line("/sys/fs/cgroup/cgroup.subtree_control", "+cpu");
	mkdir("/sys/fs/cgroup/wsl-user", 0755);
	write_line("/sys/fs/cgroup/wsl-user/cpu.max", limit);
	mkdir("/sys/fs/cgroup/wsl-user/distro", 0755);
	write_line("/sys/fs/cgroup/wsl-user/distro/cgroup.procs", "0");
}

/* [boot] command. WSL does not wait for it. */
static void start_boot_command(void)
{
	FILE *file = fopen("/etc/wsl.conf", "re");
	char line[256];

	while (file && fgets(line, sizeof(line), file))
		if (strncmp(line, "command=", strlen("command=")) == 0 && fork() == 0)
			_exit(execle("/bin/sh", "sh", "-c", strchr(line, '=') + 1, NULL,
				     (char *[]){NULL}));
	if (file)
		fclose(file);
}

/* Only what WSLENV names survives from the caller's environment. */
static void set_environment(const struct passwd *user)
{
	const char *names = getenv("WSLENV");
	char *shared = strdup(names ? names : "");
	char *kept[MOST_WORDS];
	size_t count = 0;

	MUST(asprintf(&kept[count++], "WSLENV=%s", shared) > 0);
	for (char *name = strtok(shared, ":"); name && count < MOST_WORDS; name = strtok(NULL, ":"))
		if (getenv(name))
			MUST(asprintf(&kept[count++], "%s=%s", name, getenv(name)) > 0);
	free(shared);
	clearenv();
	setenv("HOME", user->pw_dir, 1);
	setenv("USER", user->pw_name, 1);
	setenv("LOGNAME", user->pw_name, 1);
	setenv("SHELL", user->pw_shell, 1);
	setenv("NAME", "mock", 1);
	setenv("WSL_DISTRO_NAME", "guestbench", 1);
	setenv("HOSTTYPE", "x86_64", 1);
	setenv("LANG", "en_US.UTF-8", 1);
	setenv("TERM", "xterm-256color", 1);
	setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", 1);
	for (size_t i = 0; i < count; i++)
		putenv(kept[i]);
}

/* `words` are [-u USER] [--cd DIR] [-e ARGV... | -- TEXT]. */
static _Noreturn void launch(char **words)
{
	bool names_user = words[0] && strcmp(words[0], "-u") == 0;
	const struct passwd *user = names_user ? getpwnam(words[1]) : getpwuid(0);
	char login_name[64];

	words += names_user ? 2 : 0;
	MUST(user != NULL && setgid(user->pw_gid) == 0 && setuid(user->pw_uid) == 0);
	set_environment(user);
	umask(022);
	MUST(chdir(user->pw_dir) == 0);
	if (words[0] && strcmp(words[0], "--cd") == 0) {
		if (chdir(words[1]) != 0)
			perror("mock: --cd");
		words += 2;
	}
	snprintf(login_name, sizeof(login_name), "-%s", strrchr(user->pw_shell, '/') + 1);
	if (!words[0])
		execl(user->pw_shell, login_name, NULL);
	else if (strcmp(words[0], "-e") == 0)
		execvp(words[1], words + 1);
	else
		execl(user->pw_shell, user->pw_shell, "-c", words[1], NULL);
	perror("mock: exec");
	exit(1);
}

/* Returns a pipe whose bytes leave by a serial port: a launch without a console sees pipes. */
static int start_relay(const char *port, int other_relay)
{
	int ends[2];
	struct termios mode;
	char bytes[4096];
	int serial;

	MUST(pipe2(ends, O_CLOEXEC) == 0);
	if (fork() != 0) {
		close(ends[0]);
		return ends[1];
	}
	close(ends[1]);
	close(other_relay);
	serial = open(port, O_WRONLY | O_NOCTTY);
	MUST(tcgetattr(serial, &mode) == 0);
	cfmakeraw(&mode);
	MUST(tcsetattr(serial, TCSANOW, &mode) == 0);
	for (ssize_t length; (length = read(ends[0], bytes, sizeof(bytes))) > 0;)
		MUST(write(serial, bytes, (size_t)length) == length);
	tcdrain(serial);
	exit(0);
}

static int launch_and_wait(char **words)
{
	int output = start_relay("/dev/ttyS1", -1);
	int errors = start_relay("/dev/ttyS2", output);
	pid_t child = fork();
	int status;

	if (child == 0) {
		setsid();
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(output, STDOUT_FILENO);
		dup2(errors, STDERR_FILENO);
		launch(words);
	}
	close(output);
	close(errors);
	status = wait_for(child);
	while (wait(NULL) > 0)
		continue;
	return status;
}

static void boot(void)
{
	static char *words[MOST_WORDS];
	static char *variables[MOST_WORDS];

	setvbuf(stdout, NULL, _IONBF, 0);
	read_words("/launch", words);
	read_words("/environment", variables);
	for (char **variable = variables; *variable; variable++)
		putenv(*variable);
	load_modules();
	enter_distribution();
	make_base_mounts();
	raise_loopback();
	mount_drive();
	write_files();
	cap_cpus();
	start_boot_command();
	printf("mock: exit status %d\n", launch_and_wait(words));
	tcdrain(STDOUT_FILENO);
	sync();
	reboot(RB_POWER_OFF);
}

int main(int argc, char **argv)
{
	(void)argc;
	if (getpid() == 1 && access("/launch", F_OK) == 0)
		boot();
	else if (strstr(argv[0], "wslinfo"))
		puts(argv[1] && strstr(argv[1], "version") ? "2.6.3.0" : "nat");
	else if (strcmp(argv[0], "/init") == 0)
		launch(argv + 1);
	else
		return 1;
	return 0;
}
