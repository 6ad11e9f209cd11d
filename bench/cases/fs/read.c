#include "cases/support/data_file.h"

static void read_blocks(struct bench *b)
{
	struct data_file file = data_file_open(b);

	data_file_time(b, &file, data_file_read);
}

BENCH(sequential, .name = "fs/read-sequential", .run = read_blocks, SEQUENTIAL_ACCESS(0),
      .summary = "Reads a 4 MiB file in 64 KiB blocks, just after reading it",
      .peer = "fio --rw=read --bs=64k");
BENCH(sequential_cold, .name = "fs/read-sequential/cache=cold", .run = read_blocks,
      SEQUENTIAL_ACCESS(ACCESS_COLD),
      .summary = "Reads 64 KiB blocks in order, past the page cache",
      .peer = "fio --rw=read --bs=64k --direct=1");
BENCH(random, .name = "fs/read-random", .run = read_blocks, RANDOM_ACCESS(0),
      .summary = "Reads 4 KiB at a random place in a file that was just read",
      .peer = "fio --rw=randread --bs=4k");
BENCH(random_cold, .name = "fs/read-random/cache=cold", .run = read_blocks,
      RANDOM_ACCESS(ACCESS_COLD), .summary = "Reads 4 KiB at a random place, past the page cache",
      .peer = "fio --rw=randread --bs=4k --direct=1");
