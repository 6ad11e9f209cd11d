#include "cases/support/pages.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

size_t page_bytes(void)
{
	return (size_t)getpagesize();
}

char *map_small_pages(struct bench *b, size_t bytes)
{
	char *memory = bench_map(b, bytes);

	/* Fails only where there are no huge pages to refuse. */
	madvise(memory, bytes, MADV_NOHUGEPAGE);
	return memory;
}

void unmap(struct bench *b, void *memory, size_t bytes)
{
	BENCH_CALL(b, munmap(memory, bytes));
}

void touch_pages(char *memory, size_t bytes, char mark)
{
	volatile char *target = memory;

	for (size_t offset = 0, step = page_bytes(); offset < bytes; offset += step)
		target[offset] = mark;
}

bool pages_are_marked(const char *memory, size_t bytes, char mark)
{
	const volatile char *source = memory;

	for (size_t offset = 0, step = page_bytes(); offset < bytes; offset += step) {
		if (source[offset] != mark)
			return false;
	}
	return true;
}

uint64_t fault_count(struct bench *b)
{
	struct rusage usage;

	BENCH_CALL(b, getrusage(RUSAGE_SELF, &usage));
	return (uint64_t)(usage.ru_minflt + usage.ru_majflt);
}

void verify_faults(struct bench *b, uint64_t count_before, uint64_t at_least)
{
	uint64_t count = fault_count(b);

	if (count && count - count_before < at_least)
		bench_fail(b, "took %llu page faults, not %llu",
			   (unsigned long long)(count - count_before),
			   (unsigned long long)at_least);
}
