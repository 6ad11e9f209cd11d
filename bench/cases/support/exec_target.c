#include "cases/support/exec_target.h"

#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cases/support/tasks.h"

#define LOAD_ADDRESS 0x400000
/* Linux 6.3 and later can be set to want it; earlier ones refuse it. */
#define MEMFD_EXECUTABLE 0x10U

#ifdef __x86_64__
#define MACHINE EM_X86_64
typedef uint8_t instruction;
/* mov $42, %edi; mov $SYS_exit_group, %eax; syscall */
#define EXIT_CODE 0xBF, EXEC_TARGET_STATUS, 0, 0, 0, 0xB8, 231, 0, 0, 0, 0x0F, 0x05
#else
#define MACHINE EM_AARCH64
typedef uint32_t instruction;
/* mov x0, #42; mov x8, #SYS_exit_group; svc #0 */
#define EXIT_CODE 0xD2800000 | EXEC_TARGET_STATUS << 5, 0xD2800008 | 94 << 5, 0xD4000001
#endif

struct program {
	Elf64_Ehdr header;
	Elf64_Phdr segments[2];
	instruction code[16 / sizeof(instruction)];
};

static const struct program program = {
	.header =
		{
			.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				    EV_CURRENT},
			.e_type = ET_EXEC,
			.e_machine = MACHINE,
			.e_version = EV_CURRENT,
			.e_entry = LOAD_ADDRESS + offsetof(struct program, code),
			.e_phoff = offsetof(struct program, segments),
			.e_ehsize = sizeof(Elf64_Ehdr),
			.e_phentsize = sizeof(Elf64_Phdr),
			.e_phnum = 2,
		},
	.segments =
		{
			{
				.p_type = PT_LOAD,
				.p_flags = PF_R | PF_X,
				.p_vaddr = LOAD_ADDRESS,
				.p_paddr = LOAD_ADDRESS,
				.p_filesz = sizeof(struct program),
				.p_memsz = sizeof(struct program),
				.p_align = 4096,
			},
			{.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W},
		},
	.code = {EXIT_CODE},
};

static void write_program(struct bench *b, int fd)
{
	BENCH_VERIFY(b, BENCH_CALL(b, write(fd, &program, sizeof(program))) == sizeof(program));
}

/* 0, or why it could not be started. */
static int try_program(struct bench *b, char *path)
{
	pid_t child;
	int cause = posix_spawn(&child, path, NULL, NULL, (char *[]){path, NULL}, (char *[]){NULL});

	if (!cause)
		reap(b, child, EXEC_TARGET_STATUS);
	return cause;
}

/* A file in memory comes first: it is on no mount that could be noexec, or slow. */
char *exec_target(struct bench *b)
{
	static char path[32];
	int fd = memfd_create("target", MEMFD_EXECUTABLE);

	if (fd < 0)
		fd = memfd_create("target", 0);
	if (fd >= 0) {
		write_program(b, fd);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		if (try_program(b, path) == 0)
			return path;
	}
	snprintf(path, sizeof(path), "./target");
	fd = (int)BENCH_CALL(b, open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700));
	write_program(b, fd);
	BENCH_CALL(b, close(fd));

	int cause = try_program(b, path);

	if (cause)
		bench_skip(b, "cannot run a program from memory or the scratch directory: %s",
			   strerror(cause));
	return path;
}
