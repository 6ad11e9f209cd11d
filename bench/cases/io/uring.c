#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"

/* The kernel's interface, as far as it is used here: musl has no linux/ headers. */
#define OFFSET_SUBMISSION_RING 0
#define OFFSET_COMPLETION_RING 0x8000000
#define OFFSET_SUBMISSIONS 0x10000000
#define ENTER_GET_EVENTS 1
#define SUBMISSION_BYTES 64

struct setup {
	uint32_t submissions, completions, unused[8];
	struct {
		uint32_t head, tail, mask, entries, flags, dropped, array, unused[3];
	} submission_offsets;
	struct {
		uint32_t head, tail, mask, entries, overflow, array, unused[4];
	} completion_offsets;
};

struct completion {
	uint64_t user_data;
	int32_t result;
	uint32_t flags;
};

_Static_assert(sizeof(struct setup) == 120, "the size of struct io_uring_params");

struct ring {
	int fd;
	_Atomic uint32_t *submitted;
	_Atomic uint32_t *completed;
	_Atomic uint32_t *consumed;
	const struct completion *completions;
};

static char *map_part(struct bench *b, int fd, off_t offset, size_t bytes)
{
	char *part =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, offset);

	if (part == MAP_FAILED)
		bench_call_failed(b, "mmap");
	return part;
}

/* A ring of one entry. The kernel zeroes it, and all zeros is a request to do nothing. */
static struct ring open_ring(struct bench *b)
{
	struct setup setup = {0};
	long fd = syscall(SYS_io_uring_setup, 1, &setup);

	if (fd < 0 && errno == EACCES)
		bench_skip(b, "a security policy denies io_uring");

	struct ring ring = {.fd = (int)bench_checked(b, fd, "io_uring_setup")};
	char *submissions = map_part(b, ring.fd, OFFSET_SUBMISSION_RING,
				     setup.submission_offsets.array + sizeof(uint32_t));
	char *completions = map_part(b, ring.fd, OFFSET_COMPLETION_RING,
				     setup.completion_offsets.array +
					     setup.completions * sizeof(struct completion));

	map_part(b, ring.fd, OFFSET_SUBMISSIONS, SUBMISSION_BYTES);
	ring.submitted = (void *)(submissions + setup.submission_offsets.tail);
	ring.completed = (void *)(completions + setup.completion_offsets.tail);
	ring.consumed = (void *)(completions + setup.completion_offsets.head);
	ring.completions = (void *)(completions + setup.completion_offsets.array);
	return ring;
}

static void submit_nops(struct bench *b)
{
	struct ring ring = open_ring(b);
	uint32_t submitted = 0;

	for (uint64_t count; (count = bench_slice(b));)
		while (count--) {
			atomic_store_explicit(ring.submitted, ++submitted, memory_order_release);
			bench_checked(b,
				      syscall(SYS_io_uring_enter, ring.fd, 1, 1, ENTER_GET_EVENTS,
					      NULL, 0L),
				      "io_uring_enter");
			atomic_store_explicit(ring.consumed, submitted, memory_order_release);
		}
	BENCH_VERIFY(b, *ring.completed == submitted && ring.completions[0].result == 0);
}

BENCH(nop, .name = "io/uring-nop", .title = "An empty io_uring request", .run = submit_nops,
      .summary = "Submits one empty request to an io_uring, and reaps it");
