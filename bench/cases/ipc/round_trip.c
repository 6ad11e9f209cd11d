#include "cases/support/channel.h"

static void round_trip(struct bench *b)
{
	enum channel_kind kind = (enum channel_kind)bench_argument(b);

	channel_time_round_trips(b, kind, kind == CHANNEL_EVENTFD ? sizeof(uint64_t) : 1, SAME_CPU);
}

BENCH(unix_socket, .name = "ipc/unix-round-trip", .run = round_trip, .argument = CHANNEL_UNIX,
      .params = "bytes=1", .summary = "A byte there and back over a Unix socket, on one CPU",
      .peer = "lmbench lat_unix");
BENCH(tcp, .name = "ipc/tcp-round-trip", .run = round_trip, .argument = CHANNEL_TCP,
      .params = "bytes=1", .summary = "A byte there and back over loopback TCP, on one CPU",
      .peer = "lmbench lat_tcp");
BENCH(udp, .name = "ipc/udp-round-trip", .run = round_trip, .argument = CHANNEL_UDP,
      .params = "bytes=1", .summary = "A byte there and back over loopback UDP, on one CPU",
      .peer = "lmbench lat_udp");
BENCH(eventfd, .name = "ipc/eventfd-round-trip", .run = round_trip, .argument = CHANNEL_EVENTFD,
      .params = "bytes=8", .summary = "Two processes on one CPU wake each other through eventfds");
