#include "cases/support/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cases/support/tasks.h"

#define WORD sizeof(uint64_t)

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

struct buffers buffers_part(struct buffers whole, unsigned index, unsigned count)
{
	size_t units = whole.bytes / PART_UNIT_BYTES;
	size_t start = units * index / count * PART_UNIT_BYTES;
	size_t end = units * (index + 1) / count * PART_UNIT_BYTES;

	return (struct buffers){whole.source + start / WORD, whole.target + start / WORD,
				end - start};
}

/* An unwritten source would be one shared page of zeros, always in the cache. */
static void write_buffers(struct buffers buffers, size_t first_word)
{
	uint64_t *source = (uint64_t *)buffers.source;

	for (size_t i = 0; i < buffers.bytes / WORD; i++)
		source[i] = first_word + i;
	memset(buffers.target, 0xFF, buffers.bytes);
}

static struct buffers map_buffers(struct bench *b, size_t bytes)
{
	return (struct buffers){bench_map(b, bytes), bench_map(b, bytes), bytes};
}

struct writer {
	struct bench *b;
	struct buffers whole;
	_Atomic unsigned next_cpu;
};

static void *write_part(void *context)
{
	struct writer *writer = context;
	unsigned cpu = writer->next_cpu++;
	struct buffers part = buffers_part(writer->whole, cpu, bench_cpu_count(writer->b));

	bench_pin(writer->b, cpu);
	write_buffers(part, (size_t)(part.source - writer->whole.source));
	return NULL;
}

struct buffers large_buffers(struct bench *b)
{
	static struct buffers kept;

	if (kept.bytes)
		return kept;

	/* First touch takes seconds in a virtual machine, so all CPUs share it. */
	struct writer writer = {.b = b, .whole = map_buffers(b, LARGE_BYTES)};
	pthread_t *threads = bench_map(b, bench_cpu_count(b) * sizeof(pthread_t));

	for (unsigned i = 0; i < bench_cpu_count(b); i++)
		threads[i] = start_thread(b, write_part, &writer);
	for (unsigned i = 0; i < bench_cpu_count(b); i++)
		join_thread(b, threads[i]);
	kept = writer.whole;
	return kept;
}

struct buffers cached_buffers(struct bench *b)
{
	struct buffers buffers = map_buffers(b, CACHED_BYTES);

	write_buffers(buffers, 0);
	return buffers;
}
