/* Reads and overwrites one file of fixed size in blocks. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cases/support/files.h"
#include "cases/support/memory.h"
#include "lib/base/random.h"

#define NAME "data"
#define DATA_FILE_BYTES (4 * MIB)
#define SEQUENTIAL_BYTES (64 * KIB)
#define RANDOM_BYTES (4 * KIB)
#define WORD sizeof(uint64_t)
#define WARM_BATCH 64
#define COLD_BATCH 4
#define EVICTION_TRIES 5
/* One pass fills the page cache; the CPU's caches take a few more. */
#define WARM_UP_PASSES 4

/* As a case's argument: any of these together. */
enum access {
	ACCESS_RANDOM = 1,
	/* O_DIRECT, with the file verified to be out of this kernel's page cache. */
	ACCESS_COLD = 2,
};

struct data_file {
	int fd;
	bool cold;
	size_t block_bytes;
	/* Aligned for O_DIRECT. On disk, the first word of each 4 KiB is its offset. */
	uint64_t *block;
	/* Of the last block read or written. */
	uint64_t offset;
	/* Operations in a timed stretch: many, unless each may take milliseconds. */
	unsigned batch;
};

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

static int open_file(struct bench *b, const struct data_file *file)
{
	int fd = open(NAME, O_RDWR | O_CREAT | (file->cold ? O_DIRECT : 0), 0600);

	if (file->cold && (fd < 0 || pread(fd, file->block, RANDOM_BYTES, 0) < 0) &&
	    errno == EINVAL)
		bench_skip(b, "the file system has no O_DIRECT");
	return (int)bench_checked(b, fd, "open");
}

/*
 * A cold file is written with O_DIRECT too. Evicting it afterwards is only advice, which leaves
 * any page that the kernel holds at that moment, as it does to compact or to watch memory.
 */
static void make_data_file(struct bench *b, const struct data_file *file)
{
	int fd = open_file(b, file);

	for (uint64_t offset = 0; offset < DATA_FILE_BYTES; offset += SEQUENTIAL_BYTES) {
		label(file->block, SEQUENTIAL_BYTES, offset);
		write_fully(b, fd, file->block, SEQUENTIAL_BYTES);
	}
	BENCH_CALL(b, close(fd));
	settle(b, NAME);
}

static bool is_cached(struct bench *b, int fd)
{
	unsigned char resident[DATA_FILE_BYTES / (4 * KIB)] = {0};
	void *view = mmap(NULL, DATA_FILE_BYTES, PROT_READ, MAP_PRIVATE, fd, 0);
	bool cached = false;

	if (view == MAP_FAILED || mincore(view, DATA_FILE_BYTES, resident) != 0)
		bench_skip(b, "cannot tell whether the file is cached: %s", strerror(errno));
	unmap(b, view, DATA_FILE_BYTES);
	for (size_t i = 0; i < sizeof(resident); i++)
		cached |= resident[i] & 1;
	return cached;
}

/* tmpfs and others accept O_DIRECT and still serve the file from the page cache. */
static void require_uncached(struct bench *b, int fd)
{
	if (is_cached(b, fd))
		bench_skip(b, "the file system keeps the file in memory");
}

/* Another program, such as an indexer, may have read the file. */
static void evict(struct bench *b, int fd)
{
	for (unsigned try = 0; try < EVICTION_TRIES && is_cached(b, fd); try++) {
		usleep(try * 1000);
		posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	}
	require_uncached(b, fd);
}

/* Makes the file at the first call for a scratch directory. */
static struct data_file open_data_file(struct bench *b)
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
	file.fd = open_file(b, &file);
	if (cold)
		evict(b, file.fd);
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

static void read_next(struct bench *b, struct data_file *file)
{
	read_block(b, file, advance(file));
}

static void write_next(struct bench *b, struct data_file *file)
{
	off_t offset = advance(file);

	label(file->block, file->block_bytes, file->offset);

	long length = BENCH_CALL(b, pwrite(file->fd, file->block, file->block_bytes, offset));

	if ((size_t)length != file->block_bytes)
		bench_skip(b, "the directory took only part of a write");
}

static void verify_last_write(struct bench *b, struct data_file *file)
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

static void time_blocks(struct bench *b, struct data_file *file,
			void (*operation)(struct bench *b, struct data_file *file))
{
	if (!file->cold)
		warm_up(b, *file, operation);
	while (bench_batch(b, file->batch)) {
		bench_start(b);
		for (unsigned i = 0; i < file->batch; i++)
			operation(b, file);
		bench_stop(b);
	}
	if (file->cold)
		require_uncached(b, file->fd);
}

static void read_blocks(struct bench *b)
{
	struct data_file file = open_data_file(b);

	time_blocks(b, &file, read_next);
}

static void write_blocks(struct bench *b)
{
	struct data_file file = open_data_file(b);

	time_blocks(b, &file, write_next);
	verify_last_write(b, &file);
}

static void write_and_flush(struct bench *b)
{
	struct data_file file = open_data_file(b);

	/* Untimed, since it may have to wake the disk. */
	write_next(b, &file);
	if (fsync(file.fd) != 0 && errno == EINVAL)
		bench_skip(b, "the file system has no fsync");
	while (bench_batch(b, 1)) {
		bench_start(b);
		write_next(b, &file);
		BENCH_CALL(b, fsync(file.fd));
		bench_stop(b);
	}
	verify_last_write(b, &file);
}

#define USES_DATA_FILE .keep_files = true, .disk_bytes = DATA_FILE_BYTES
#define SEQUENTIAL_ACCESS(more)                                                                    \
	USES_DATA_FILE, .argument = (more), .unit = BENCH_GIB_PER_S,                               \
			.bytes_per_op = SEQUENTIAL_BYTES,                                          \
			.params = "bytes=65536 file_bytes=4194304"
#define RANDOM_ACCESS(more)                                                                        \
	USES_DATA_FILE, .argument = ACCESS_RANDOM | (more),                                        \
			.params = "bytes=4096 file_bytes=4194304"

BENCH(read_sequential, .name = "fs/read-sequential", .title = "Reading a cached file",
      .run = read_blocks, SEQUENTIAL_ACCESS(0),
      .summary = "Reads a 4 MiB file in 64 KiB blocks, just after reading it",
      .peer = "fio --rw=read --bs=64k");
BENCH(read_sequential_cold, .name = "fs/read-sequential/cache=cold",
      .title = "Reading an uncached file", .run = read_blocks, SEQUENTIAL_ACCESS(ACCESS_COLD),
      .limited_by = BENCH_DEVICE, .summary = "Reads 64 KiB blocks in order, past the page cache",
      .peer = "fio --rw=read --bs=64k --direct=1");
BENCH(read_random, .name = "fs/read-random", .title = "A cached random read", .run = read_blocks,
      RANDOM_ACCESS(0), .summary = "Reads 4 KiB at a random place in a file that was just read",
      .peer = "fio --rw=randread --bs=4k");
BENCH(read_random_cold, .name = "fs/read-random/cache=cold", .title = "An uncached random read",
      .run = read_blocks, RANDOM_ACCESS(ACCESS_COLD), .limited_by = BENCH_DEVICE,
      .summary = "Reads 4 KiB at a random place, past the page cache",
      .peer = "fio --rw=randread --bs=4k --direct=1");
BENCH(write_sequential, .name = "fs/write-sequential", .title = "Overwriting a cached file",
      .run = write_blocks, SEQUENTIAL_ACCESS(0),
      .summary = "Overwrites a 4 MiB file in 64 KiB blocks, without a flush",
      .peer = "fio --rw=write --bs=64k");
BENCH(write_sequential_cold, .name = "fs/write-sequential/cache=cold",
      .title = "Overwriting an uncached file", .run = write_blocks, SEQUENTIAL_ACCESS(ACCESS_COLD),
      .limited_by = BENCH_DEVICE, .heavy = true,
      .summary = "Overwrites 64 KiB blocks in order, past the page cache",
      .peer = "fio --rw=write --bs=64k --direct=1");
BENCH(write_random, .name = "fs/write-random", .title = "A cached random write",
      .run = write_blocks, RANDOM_ACCESS(0),
      .summary = "Overwrites 4 KiB at a random place, without a flush",
      .peer = "fio --rw=randwrite --bs=4k");
BENCH(write_random_cold, .name = "fs/write-random/cache=cold", .title = "An uncached random write",
      .run = write_blocks, RANDOM_ACCESS(ACCESS_COLD), .limited_by = BENCH_DEVICE, .heavy = true,
      .summary = "Overwrites 4 KiB at a random place, past the page cache",
      .peer = "fio --rw=randwrite --bs=4k --direct=1");
BENCH(fsync, .name = "fs/fsync", .title = "Flushing a write to disk", .run = write_and_flush,
      RANDOM_ACCESS(0), .samples = 25, .limited_by = BENCH_DEVICE,
      .summary = "Overwrites 4 KiB at a random place, and calls fsync",
      .peer = "fio --rw=randwrite --bs=4k --fsync=1");
