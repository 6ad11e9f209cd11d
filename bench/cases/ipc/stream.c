#include <string.h>
#include <unistd.h>

#include "cases/support/channel.h"
#include "cases/support/files.h"
#include "cases/support/tasks.h"

#define CHUNK_BYTES (64 * KIB)
/* Enough for TCP to open its window. */
#define WARM_UP_CHUNKS 64
#define FILLING 0x5A

static void drain(struct bench *b, struct channel_end end, char *chunk, uint64_t chunks)
{
	for (uint64_t left = chunks * CHUNK_BYTES; left;) {
		long length = BENCH_CALL(b, read(end.input, chunk, CHUNK_BYTES));

		BENCH_VERIFY(b, length > 0 && (uint64_t)length <= left);
		left -= (uint64_t)length;
	}
	/* The sender's proof that all arrived. */
	BENCH_CALL(b, write(end.output, chunk, 1));
}

static char pour(struct bench *b, struct channel_end end, const char *chunk, uint64_t chunks)
{
	char receipt = 0;

	for (uint64_t i = 0; i < chunks; i++)
		write_fully(b, end.output, chunk, CHUNK_BYTES);
	BENCH_CALL(b, read(end.input, &receipt, 1));
	return receipt;
}

static void stream(struct bench *b)
{
	struct channel channel = channel_open(b, (enum channel_kind)bench_argument(b));
	char *chunk = bench_map(b, CHUNK_BYTES);

	bench_pin(b, 0);
	if (start_process(b) == 0) {
		drain(b, channel.theirs, chunk, WARM_UP_CHUNKS);
		drain(b, channel.theirs, chunk, bench_count(b));
		/* Its exit would be timed. */
		for (;;)
			pause();
	}
	memset(chunk, FILLING, CHUNK_BYTES);
	pour(b, channel.ours, chunk, WARM_UP_CHUNKS);

	char receipt = pour(b, channel.ours, chunk, bench_start(b));

	bench_stop(b);
	BENCH_VERIFY(b, receipt == FILLING);
}

#define STREAM(kind)                                                                               \
	.run = stream, .argument = (kind), .unit = BENCH_GIB_PER_S, .bytes_per_op = CHUNK_BYTES,   \
	.params = "bytes=65536"

BENCH(pipe, .name = "ipc/pipe-bandwidth", STREAM(CHANNEL_PIPES),
      .summary = "64 KiB writes through a pipe to a process on the same CPU",
      .peer = "lmbench bw_pipe");
BENCH(unix_socket, .name = "ipc/unix-bandwidth", STREAM(CHANNEL_UNIX),
      .summary = "64 KiB writes through a Unix socket to a process on the same CPU",
      .peer = "lmbench bw_unix");
BENCH(tcp, .name = "ipc/tcp-bandwidth", STREAM(CHANNEL_TCP),
      .summary = "64 KiB writes through loopback TCP to a process on the same CPU",
      .peer = "lmbench bw_tcp");
