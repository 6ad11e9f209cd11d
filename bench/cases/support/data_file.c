#include "cases/support/data_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cases/support/batch.h"
#include "cases/support/files.h"
#include "cases/support/pages.h"
#include "lib/base/random.h"

#define NAME "data"
#define WORD sizeof(uint64_t)
#define WARM_BATCH 64
#define COLD_BATCH 4
/* One pass fills the page cache; the CPU's caches take a few more. */
#define WARM_UP_PASSES 4

/* Noise, so that no file system or disk can compress it. */
static void scramble(uint64_t *block, uint64_t seed)
{
	for (size_t i = 0; i < SEQUENTIAL_BYTES / WORD; i++)
		block[i] = random_next(&seed);
}

static void label(uint64_t *block, size_t bytes, uint64_t offset)
{
	for (size_t part = 0; part < bytes; part += RANDOM_BYTES)
		block[part / WORD] = offset + part;
}

static void make_data_file(struct bench *b, const struct data_file *file)
{
	int fd = create_file(b, NAME);

	for (uint64_t offset = 0; offset < DATA_FILE_BYTES; offset += SEQUENTIAL_BYTES) {
		label(file->block, SEQUENTIAL_BYTES, offset);
		write_fully(b, fd, file->block, SEQUENTIAL_BYTES);
	}
	BENCH_CALL(b, close(fd));
	settle(b, NAME);
}

/* tmpfs and others accept O_DIRECT and still serve the file from the page cache. */
static void require_uncached(struct bench *b, int fd)
{
	unsigned char resident[DATA_FILE_BYTES / (4 * KIB)] = {0};
	void *view = mmap(NULL, DATA_FILE_BYTES, PROT_READ, MAP_PRIVATE, fd, 0);
	size_t cached = 0;

	if (view == MAP_FAILED || mincore(view, DATA_FILE_BYTES, resident) != 0)
		bench_skip(b, "cannot tell whether the file is cached: %s", strerror(errno));
	unmap(b, view, DATA_FILE_BYTES);
	for (size_t i = 0; i < sizeof(resident); i++)
		cached += resident[i] & 1;
	if (cached)
		bench_skip(b, "the file system keeps the file in memory");
}

static int open_cold(struct bench *b, void *block)
{
	int fd = open(NAME, O_RDWR | O_DIRECT);

	if ((fd < 0 || pread(fd, block, RANDOM_BYTES, 0) < 0) && errno == EINVAL)
		bench_skip(b, "the file system has no O_DIRECT");
	bench_checked(b, fd, "open");
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	require_uncached(b, fd);
	return fd;
}

struct data_file data_file_open(struct bench *b)
{
	bool cold = bench_argument(b) & ACCESS_COLD;
	bool random = bench_argument(b) & ACCESS_RANDOM;
	struct data_file file = {
		.cold = cold,
		.block_bytes = random ? RANDOM_BYTES : SEQUENTIAL_BYTES,
		.block = bench_map(b, SEQUENTIAL_BYTES),
		.batch = cold ? COLD_BATCH : WARM_BATCH,
	};

	/* Each sample writes other bytes, so reading back proves that its own write arrived. */
	scramble(file.block, (uint64_t)getpid());
	if (fixture_is_due(b))
		make_data_file(b, &file);
	file.fd = cold ? open_cold(b, file.block) : (int)BENCH_CALL(b, open(NAME, O_RDWR));
	scramble(file.block, ~(uint64_t)getpid());
	return file;
}

/* The random order is a full-period generator: each block once, and then again. */
static off_t advance(struct data_file *file)
{
	uint64_t index = file->offset / RANDOM_BYTES;

	if (file->block_bytes == RANDOM_BYTES)
		file->offset = (index * 421 + 709) * RANDOM_BYTES % DATA_FILE_BYTES;
	else
		file->offset = (file->offset + SEQUENTIAL_BYTES) % DATA_FILE_BYTES;
	return (off_t)file->offset;
}

static void read_block(struct bench *b, struct data_file *file, off_t offset)
{
	long length = BENCH_CALL(b, pread(file->fd, file->block, file->block_bytes, offset));

	BENCH_VERIFY(b, (size_t)length == file->block_bytes && file->block[0] == (uint64_t)offset);
}

void data_file_read(struct bench *b, struct data_file *file)
{
	read_block(b, file, advance(file));
}

void data_file_write(struct bench *b, struct data_file *file)
{
	off_t offset = advance(file);

	label(file->block, file->block_bytes, file->offset);

	long length = BENCH_CALL(b, pwrite(file->fd, file->block, file->block_bytes, offset));

	if ((size_t)length != file->block_bytes)
		bench_skip(b, "the directory took only part of a write");
}

void data_file_verify_write(struct bench *b, struct data_file *file)
{
	uint64_t *last_word = &file->block[file->block_bytes / WORD - 1];
	uint64_t written = *last_word;

	*last_word = ~written;
	read_block(b, file, (off_t)file->offset);
	BENCH_VERIFY(b, *last_word == written);
}

static void warm_up(struct bench *b, struct data_file in_order,
		    void (*operation)(struct bench *b, struct data_file *file))
{
	in_order.block_bytes = SEQUENTIAL_BYTES;
	for (unsigned pass = 0; pass < WARM_UP_PASSES && !(pass && bench_out_of_time(b)); pass++)
		for (uint64_t i = 0; i < DATA_FILE_BYTES / SEQUENTIAL_BYTES; i++)
			operation(b, &in_order);
}

void data_file_time(struct bench *b, struct data_file *file,
		    void (*operation)(struct bench *b, struct data_file *file))
{
	if (!file->cold)
		warm_up(b, *file, operation);
	for (uint64_t done = 0; another_batch(b, &done, file->batch);) {
		bench_start(b);
		for (unsigned i = 0; i < file->batch; i++)
			operation(b, file);
		bench_stop(b);
	}
	if (file->cold)
		require_uncached(b, file->fd);
}
