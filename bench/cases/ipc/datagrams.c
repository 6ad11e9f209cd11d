#include <unistd.h>

#include "cases/support/channel.h"

/* Fits any path's packets, as under WSL's mirrored networking. */
#define DATAGRAM_BYTES KIB

/* One at a time: UDP drops what a receiver is too slow for. */
static void send_and_receive(struct bench *b)
{
	struct channel channel = channel_open(b, CHANNEL_UDP);
	uint64_t sent[DATAGRAM_BYTES / sizeof(uint64_t)] = {0};
	uint64_t received[DATAGRAM_BYTES / sizeof(uint64_t)] = {0};
	uint64_t total = 0;

	for (uint64_t count; (count = bench_slice(b));)
		while (count--) {
			sent[0]++;
			BENCH_CALL(b, write(channel.ours.output, sent, sizeof(sent)));
			total += (uint64_t)BENCH_CALL(
				b, read(channel.theirs.input, received, sizeof(received)));
		}
	BENCH_VERIFY(b, total == bench_count(b) * DATAGRAM_BYTES && received[0] == sent[0]);
}

BENCH(udp, .name = "ipc/udp-bandwidth", .title = "Streaming over loopback UDP",
      .run = send_and_receive, .unit = BENCH_GIB_PER_S, .bytes_per_op = DATAGRAM_BYTES,
      .params = "bytes=1024",
      .summary = "One process sends and receives 1 KiB datagrams over loopback");
