/* Each thread does the whole count, so equal figures on one CPU and on all mean full scaling. */
#include <unistd.h>

#include "cases/support/pages.h"
#include "cases/support/team.h"

#define FAULT_PAGES 64

static void make_calls(struct member *member)
{
	pid_t last = -1;

	for (uint64_t left = bench_count(member->b); left; left--)
		last = getppid();
	BENCH_VERIFY(member->b, last == *(const pid_t *)member->context);
}

static void take_faults(struct member *member)
{
	size_t bytes = FAULT_PAGES * page_bytes();

	for (uint64_t left = bench_count(member->b) / FAULT_PAGES; left; left--) {
		char *memory = map_small_pages(member->b, bytes);

		touch_pages(memory, bytes, 1);
		unmap(member->b, memory, bytes);
	}
}

static void map_and_unmap(struct member *member)
{
	uint64_t done = 0;

	for (; done < bench_count(member->b); done++)
		unmap(member->b, bench_map(member->b, 64 * KIB), 64 * KIB);
	*(_Atomic uint64_t *)member->context += done;
}

/* Returns the operations that all threads together must have done. */
static uint64_t run_threads(struct bench *b, void (*work)(struct member *), void *context)
{
	enum team_size size = (enum team_size)bench_argument(b);

	team_run(b, size, &(struct team_work){.timed = work, .context = context});
	return bench_count(b) * team_members(b, size);
}

static void use_syscall(struct bench *b)
{
	pid_t parent = getppid();

	run_threads(b, make_calls, &parent);
}

static void use_fault(struct bench *b)
{
	uint64_t faults = fault_count(b);

	bench_set_count(b, (bench_count(b) + FAULT_PAGES - 1) / FAULT_PAGES * FAULT_PAGES);
	verify_faults(b, faults, run_threads(b, take_faults, NULL));
}

static void use_mmap(struct bench *b)
{
	_Atomic uint64_t done = 0;
	uint64_t wanted = run_threads(b, map_and_unmap, (void *)&done);

	BENCH_VERIFY(b, done == wanted);
}

#define SCALING(work, sizes, what, peer_test)                                                      \
	BENCH(work##_one, .name = "scale/" #work "/cpus=one", .run = use_##work,                   \
	      .params = (sizes), .summary = what ", in one thread",                                \
	      .peer = "will-it-scale " peer_test);                                                 \
	BENCH(work##_all, .name = "scale/" #work "/cpus=all", .run = use_##work,                   \
	      .argument = ALL_CPUS, .cpus = 2, .params = (sizes),                                  \
	      .summary = what ", in each of one thread a CPU", .peer = "will-it-scale " peer_test)

SCALING(syscall, NULL, "getppid", "getppid1");
SCALING(fault, "pages=64", "A page fault with its share of mmap and munmap", "page_fault1");
SCALING(mmap, "bytes=65536", "mmap and munmap of 64 KiB", "mmap1");
