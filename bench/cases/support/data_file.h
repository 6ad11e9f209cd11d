/* One file of fixed size that cases read and overwrite in blocks. */
#pragma once

#include "bench.h"

#define DATA_FILE_BYTES (4 * MIB)
#define SEQUENTIAL_BYTES (64 * KIB)
#define RANDOM_BYTES (4 * KIB)

/* As a case's argument: any of these together. */
enum access {
	ACCESS_RANDOM = 1,
	/* O_DIRECT, with the file verified to be out of this kernel's page cache. */
	ACCESS_COLD = 2,
};

/* The fields of each kind of case. */
#define USES_DATA_FILE .keep_files = true, .disk_bytes = DATA_FILE_BYTES
#define SEQUENTIAL_ACCESS(more)                                                                    \
	USES_DATA_FILE, .argument = (more), .unit = BENCH_GIB_PER_S,                               \
			.bytes_per_op = SEQUENTIAL_BYTES,                                          \
			.params = "bytes=65536 file_bytes=4194304"
#define RANDOM_ACCESS(more)                                                                        \
	USES_DATA_FILE, .argument = ACCESS_RANDOM | (more),                                        \
			.params = "bytes=4096 file_bytes=4194304"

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

/* Makes the file at the first call for a scratch directory. */
struct data_file data_file_open(struct bench *b);
/* Each moves on to the next block. */
void data_file_read(struct bench *b, struct data_file *file);
void data_file_write(struct bench *b, struct data_file *file);
/* Reads back the block that was written last. */
void data_file_verify_write(struct bench *b, struct data_file *file);
/* A whole sample. A warm file first has untimed passes of the same operation. */
void data_file_time(struct bench *b, struct data_file *file,
		    void (*operation)(struct bench *b, struct data_file *file));
