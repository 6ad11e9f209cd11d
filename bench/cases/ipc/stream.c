#include <string.h>
#include <unistd.h>

#include "cases/support/channel.h"
#include "cases/support/files.h"
#include "cases/support/tasks.h"

#define CHUNK_BYTES (64 * KIB)
/* A batch ends with a receipt, so that none leaves data in a buffer for the next. */
#define BATCH 16
/* Enough for TCP to open its window. */
#define WARM_UP_BATCHES 4
#define FILLING 0x5A

static void drain(struct bench *b, struct channel_end end, char *chunk)
{
	for (uint64_t left = BATCH * CHUNK_BYTES; left;) {
		long length = BENCH_CALL(b, read(end.input, chunk, CHUNK_BYTES));

		BENCH_VERIFY(b, length > 0 && (uint64_t)length <= left);
		left -= (uint64_t)length;
	}
	/* The sender's proof that all arrived. */
	BENCH_CALL(b, write(end.output, chunk, 1));
}

static void pour(struct bench *b, struct channel_end end, const char *chunk)
{
	char receipt = 0;

	for (unsigned i = 0; i < BATCH; i++)
		write_fully(b, end.output, chunk, CHUNK_BYTES);
	BENCH_CALL(b, read(end.input, &receipt, 1));
	BENCH_VERIFY(b, receipt == FILLING);
}

static void stream(struct bench *b)
{
	struct channel channel = channel_open(b, (enum channel_kind)bench_argument(b));
	char *chunk = bench_map(b, CHUNK_BYTES);

	bench_pin(b, 0);
	if (start_process(b) == 0)
		for (;;)
			drain(b, channel.theirs, chunk);
	memset(chunk, FILLING, CHUNK_BYTES);
	for (unsigned i = 0; i < WARM_UP_BATCHES; i++)
		pour(b, channel.ours, chunk);
	while (bench_batch(b, BATCH)) {
		bench_start(b);
		pour(b, channel.ours, chunk);
		bench_stop(b);
	}
}

#define STREAM(kind)                                                                               \
	.run = stream, .argument = (kind), .unit = BENCH_GIB_PER_S, .bytes_per_op = CHUNK_BYTES,   \
	.params = "bytes=65536 batch=16"

BENCH(pipe, .name = "ipc/pipe-bandwidth", .title = "Streaming through a pipe",
      STREAM(CHANNEL_PIPES), .summary = "64 KiB writes through a pipe to a process on the same CPU",
      .peer = "lmbench bw_pipe");
BENCH(unix_socket, .name = "ipc/unix-bandwidth", .title = "Streaming over a Unix socket",
      STREAM(CHANNEL_UNIX),
      .summary = "64 KiB writes through a Unix socket to a process on the same CPU",
      .peer = "lmbench bw_unix");
BENCH(tcp, .name = "ipc/tcp-bandwidth", .title = "Streaming over loopback TCP", STREAM(CHANNEL_TCP),
      .summary = "64 KiB writes through loopback TCP to a process on the same CPU",
      .peer = "lmbench bw_tcp");
