/* The time of an operation in each thread: equal figures on one CPU and on all mean full scaling.
 */
#include <unistd.h>

#include "cases/support/memory.h"
#include "cases/support/tasks.h"

#define FAULT_PAGES 64

static void step_syscall(const struct team *team, unsigned cpu)
{
	(void)cpu;
	BENCH_CALL(team->b, getppid());
}

static void step_fault(const struct team *team, unsigned cpu)
{
	size_t bytes = FAULT_PAGES * page_bytes();
	char *memory = map_small_pages(team->b, bytes);

	(void)cpu;
	touch_pages(memory, bytes, 1);
	unmap(team->b, memory, bytes);
}

static void step_mmap(const struct team *team, unsigned cpu)
{
	(void)cpu;
	unmap(team->b, bench_map(team->b, 64 * KIB), 64 * KIB);
}

/* A step is `size` operations. The argument says whether all CPUs take part. */
static void time_steps(struct team *team, uint64_t size)
{
	struct bench *b = team->b;
	bool all = bench_argument(b);
	uint64_t steps = (bench_count(b) + size - 1) / size;

	if (all)
		team_start(team);
	bench_start(b);

	uint64_t before = all ? team_steps(team) : 0;

	for (uint64_t left = steps; left; left--)
		team->step(team, 0);
	steps += all ? team_steps(team) - before : 0;
	bench_stop(b);
	if (all)
		team_stop(team);

	unsigned threads = all ? bench_cpu_count(b) : 1;

	bench_set_count(b, (steps * size + threads - 1) / threads);
}

static void use_syscall(struct bench *b)
{
	time_steps(&(struct team){.b = b, .step = step_syscall}, 1);
}

static void use_fault(struct bench *b)
{
	uint64_t faults = fault_count(b);

	time_steps(&(struct team){.b = b, .step = step_fault}, FAULT_PAGES);
	verify_faults(b, faults, bench_count(b));
}

static void use_mmap(struct bench *b)
{
	time_steps(&(struct team){.b = b, .step = step_mmap}, 1);
}

#define SCALING(work, sizes, what, peer_test)                                                      \
	BENCH(work##_one, .name = "scale/" #work "/cpus=one", .run = use_##work,                   \
	      .params = (sizes), .summary = what ", in one thread",                                \
	      .peer = "will-it-scale " peer_test);                                                 \
	BENCH(work##_all, .name = "scale/" #work "/cpus=all", .run = use_##work, .argument = true, \
	      .cpus = 2, .params = sizes " threads=running",                                       \
	      .summary = what ", in each of one thread a CPU", .peer = "will-it-scale " peer_test)

SCALING(syscall, "", "getppid", "getppid1");
SCALING(fault, "pages=64", "A page fault with its share of mmap and munmap", "page_fault1");
SCALING(mmap, "bytes=65536", "mmap and munmap of 64 KiB", "mmap1");
