#include "host/backend/qemu/launch.h"

static const struct board {
	const char *program;
	const char *machine;
	const char *emulated_cpu;
	const char *console;
	const char *emulated_cmdline;
} boards[] = {
	/* An emulated clock fails the kernel's checks, which would leave it on the slow HPET. */
	[ARCH_X86_64] = {"qemu-system-x86_64", "pc", "max", "ttyS0",
			 " tsc=reliable no_timer_check"},
	/* Emulating "max" here means pointer authentication, at many times the cost. */
	[ARCH_AARCH64] = {"qemu-system-aarch64", "virt,gic-version=max", "cortex-a72", "ttyAMA0",
			  ""},
};

const char *launch_program(enum architecture architecture)
{
	return boards[architecture].program;
}

char *launch_base_cmdline(enum architecture architecture, bool emulated)
{
	const struct board *board = &boards[architecture];

	return xformat("console=%s quiet panic=-1 rdinit=/sbin/init guestbench=machine%s",
		       board->console, emulated ? board->emulated_cmdline : "");
}

char *launch_cmdline(const struct qemu_guest *guest, bool emulated)
{
	AUTO_FREE char *base = launch_base_cmdline(guest->kernel.architecture, emulated);
	const char *own = guest->variant->cmdline;

	return xformat("%s%s%s", base, *own ? " " : "", own);
}

void launch_bare_arguments(const struct qemu_guest *guest, bool emulated, const char *cmdline,
			   struct string_list *arguments)
{
	const struct board *board = &boards[guest->kernel.architecture];

	list_add_many(arguments, board->program, "-nodefaults", "-no-user-config", "-no-reboot",
		      "-display", "none", "-nic", "none", "-serial", "stdio", NULL);
	list_add_many(arguments, "-machine", board->machine, "-accel",
		      emulated ? "tcg,thread=multi" : "kvm", "-cpu",
		      emulated ? board->emulated_cpu : "host", "-smp", NULL);
	list_addf(arguments, "%u", guest->resources.cpus);
	list_add(arguments, "-m");
	list_addf(arguments, "%lluM", (unsigned long long)(guest->resources.memory_bytes >> 20));
	list_add_many(arguments, "-kernel", guest->kernel.path, "-append", cmdline, NULL);
}

/* Inside a list of QEMU's options, a comma is written twice. */
static void add_with_path(struct string_list *arguments, const char *options, const char *path)
{
	AUTO_BUFFER text = {0};

	buffer_add(&text, options);
	for (; *path; path++)
		buffer_append(&text, *path == ',' ? ",," : path, *path == ',' ? 2 : 1);
	list_add(arguments, buffer_text(&text));
}

static void add_share(struct string_list *arguments, const char *tag, const char *dir)
{
	AUTO_FREE char *options = xformat("local,id=%s,security_model=none,path=", tag);

	list_add(arguments, "-fsdev");
	add_with_path(arguments, options, dir);
	list_add(arguments, "-device");
	list_addf(arguments, "virtio-9p-pci,fsdev=%s,mount_tag=%s", tag, tag);
}

void launch_arguments(const struct launch *launch, struct string_list *arguments)
{
	AUTO_FREE char *cmdline = launch_cmdline(launch->guest, launch->emulated);

	launch_bare_arguments(launch->guest, launch->emulated, cmdline, arguments);
	list_add_many(arguments, "-initrd", launch->initramfs, "-drive", NULL);
	add_with_path(arguments, "if=none,id=root,format=raw,file=", launch->disk);
	list_add_many(arguments, "-device", "virtio-blk-pci,drive=root", NULL);
	add_share(arguments, RESULTS_TAG, launch->results);
	for (size_t i = 0; i < launch->shares.count; i++) {
		AUTO_FREE char *tag = xformat(SHARE_TAG_FORMAT, i);

		add_share(arguments, tag, launch->shares.items[i]);
	}
}
