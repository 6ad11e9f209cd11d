#include <sys/mman.h>

#include "cases/support/memory.h"

#define BATCH 64
#define REGION_PAGES 4
#define REGION_BYTES (REGION_PAGES * page_bytes())

/* Neighbours get different rights, so that the kernel cannot merge them into one mapping. */
static void map_regions(struct bench *b, char *regions[BATCH])
{
	size_t bytes = REGION_BYTES;

	for (unsigned i = 0; i < BATCH; i++) {
		regions[i] = mmap(NULL, bytes, i % 2 ? PROT_READ : PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (regions[i] == MAP_FAILED)
			bench_call_failed(b, "mmap");
	}
}

static void unmap_regions(struct bench *b, char *const regions[BATCH])
{
	for (unsigned i = 0; i < BATCH; i++)
		unmap(b, regions[i], REGION_BYTES);
}

static void time_mmap(struct bench *b)
{
	char *regions[BATCH];

	while (bench_batch(b, BATCH)) {
		bench_start(b);
		map_regions(b, regions);
		bench_stop(b);
		BENCH_VERIFY(b, pages_are_marked(regions[BATCH - 1], 1, 0));
		unmap_regions(b, regions);
	}
}

static void time_munmap(struct bench *b)
{
	char *regions[BATCH];

	while (bench_batch(b, BATCH)) {
		char *whole = map_small_pages(b, BATCH * REGION_BYTES);

		touch_pages(whole, BATCH * REGION_BYTES, 1);
		for (unsigned i = 0; i < BATCH; i++)
			regions[i] = whole + i * REGION_BYTES;
		bench_start(b);
		unmap_regions(b, regions);
		bench_stop(b);
		BENCH_VERIFY(b, mprotect(regions[BATCH - 1], REGION_BYTES, PROT_READ) != 0);
	}
}

BENCH(map, .name = "mem/mmap", .title = "Mapping memory", .run = time_mmap,
      .params = "pages=4 mappings=64", .summary = "Maps 4 anonymous pages, and touches none",
      .peer = "LEBench mmap");
BENCH(unmap, .name = "mem/munmap", .title = "Unmapping memory", .run = time_munmap,
      .params = "pages=4 mappings=64", .summary = "Unmaps 4 anonymous pages that were written to",
      .peer = "LEBench munmap");
