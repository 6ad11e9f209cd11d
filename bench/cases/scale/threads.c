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

static void time_all_cpus(struct team *team, uint64_t size)
{
	struct bench *b = team->b;
	uint64_t steps = (bench_count(b) + size - 1) / size;

	team_start(team);
	bench_start(b);

	uint64_t before = team_steps(team);

	for (uint64_t left = steps; left; left--)
		team->step(team, 0);
	steps += team_steps(team) - before;
	bench_stop(b);
	team_stop(team);
	bench_set_count(b, (steps * size + bench_cpu_count(b) - 1) / bench_cpu_count(b));
}

/* A step is `size` operations. The argument says whether all CPUs take part. */
static void time_steps(struct team *team, uint64_t size)
{
	struct bench *b = team->b;

	if (bench_argument(b)) {
		time_all_cpus(team, size);
	} else if (size == 1) {
		for (uint64_t count; (count = bench_slice(b));)
			while (count--)
				team->step(team, 0);
	} else {
		while (bench_batch(b, size)) {
			bench_start(b);
			team->step(team, 0);
			bench_stop(b);
		}
	}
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

#define SCALING(work, subject, sizes, what, peer_test)                                             \
	BENCH(work##_one, .name = "scale/" #work "/cpus=one", .title = subject " in one thread",   \
	      .run = use_##work, .params = (sizes), .summary = what ", in one thread",             \
	      .peer = "will-it-scale " peer_test);                                                 \
	BENCH(work##_all, .name = "scale/" #work "/cpus=all", .title = subject " on all CPUs",     \
	      .run = use_##work, .argument = true, .cpus = 2, .params = sizes " threads=running",  \
	      .summary = what ", in each of one thread a CPU", .peer = "will-it-scale " peer_test)

SCALING(syscall, "A system call", "", "getppid", "getppid1");
SCALING(fault, "A page fault", "pages=64", "A page fault with its share of mmap and munmap",
	"page_fault1");
SCALING(mmap, "Mapping and unmapping", "bytes=65536", "mmap and munmap of 64 KiB", "mmap1");
