#include <errno.h>
#include <unistd.h>

#include "cases/support/batch.h"
#include "cases/support/data_file.h"

static void write_blocks(struct bench *b)
{
	struct data_file file = data_file_open(b);

	data_file_time(b, &file, data_file_write);
	data_file_verify_write(b, &file);
}

static void write_and_flush(struct bench *b)
{
	struct data_file file = data_file_open(b);

	/* Untimed, since it may have to wake the disk. */
	data_file_write(b, &file);
	if (fsync(file.fd) != 0 && errno == EINVAL)
		bench_skip(b, "the file system has no fsync");
	for (uint64_t done = 0; another_batch(b, &done, 1);) {
		bench_start(b);
		data_file_write(b, &file);
		BENCH_CALL(b, fsync(file.fd));
		bench_stop(b);
	}
	data_file_verify_write(b, &file);
}

BENCH(sequential, .name = "fs/write-sequential", .run = write_blocks, SEQUENTIAL_ACCESS(0),
      .summary = "Overwrites a 4 MiB file in 64 KiB blocks, without a flush",
      .peer = "fio --rw=write --bs=64k");
BENCH(sequential_cold, .name = "fs/write-sequential/cache=cold", .run = write_blocks,
      SEQUENTIAL_ACCESS(ACCESS_COLD), .heavy = true,
      .summary = "Overwrites 64 KiB blocks in order, past the page cache",
      .peer = "fio --rw=write --bs=64k --direct=1");
BENCH(random, .name = "fs/write-random", .run = write_blocks, RANDOM_ACCESS(0),
      .summary = "Overwrites 4 KiB at a random place, without a flush",
      .peer = "fio --rw=randwrite --bs=4k");
BENCH(random_cold, .name = "fs/write-random/cache=cold", .run = write_blocks,
      RANDOM_ACCESS(ACCESS_COLD), .heavy = true,
      .summary = "Overwrites 4 KiB at a random place, past the page cache",
      .peer = "fio --rw=randwrite --bs=4k --direct=1");
BENCH(fsync, .name = "fs/fsync", .run = write_and_flush, RANDOM_ACCESS(0), .samples = 36,
      .summary = "Overwrites 4 KiB at a random place, and calls fsync",
      .peer = "fio --rw=randwrite --bs=4k --fsync=1");
