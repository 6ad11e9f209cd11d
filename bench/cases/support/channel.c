#include "cases/support/channel.h"

#include <netinet/tcp.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

int loopback_socket(struct bench *b, int type, struct sockaddr_in *address)
{
	int fd = (int)BENCH_CALL(b, socket(AF_INET, type, 0));
	socklen_t length = sizeof(*address);

	*address = (struct sockaddr_in){.sin_family = AF_INET,
					.sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	BENCH_CALL(b, bind(fd, (struct sockaddr *)address, length));
	BENCH_CALL(b, getsockname(fd, (struct sockaddr *)address, &length));
	return fd;
}

static void open_tcp(struct bench *b, int pair[2])
{
	struct sockaddr_in address;
	int listener = loopback_socket(b, SOCK_STREAM, &address);
	const int on = 1;

	BENCH_CALL(b, listen(listener, 1));
	pair[0] = (int)BENCH_CALL(b, socket(AF_INET, SOCK_STREAM, 0));
	BENCH_CALL(b, connect(pair[0], (struct sockaddr *)&address, sizeof(address)));
	pair[1] = (int)BENCH_CALL(b, accept(listener, NULL, NULL));
	for (int i = 0; i < 2; i++)
		BENCH_CALL(b, setsockopt(pair[i], IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
}

static void open_udp(struct bench *b, int pair[2])
{
	struct sockaddr_in addresses[2];

	for (int i = 0; i < 2; i++)
		pair[i] = loopback_socket(b, SOCK_DGRAM, &addresses[i]);
	for (int i = 0; i < 2; i++)
		BENCH_CALL(b, connect(pair[i], (struct sockaddr *)&addresses[1 - i],
				      sizeof(addresses[0])));
}

struct channel channel_open(struct bench *b, enum channel_kind kind)
{
	int pair[2] = {-1, -1};
	int back[2];

	switch (kind) {
	case CHANNEL_PIPES:
		BENCH_CALL(b, pipe(pair));
		BENCH_CALL(b, pipe(back));
		return (struct channel){{back[0], pair[1]}, {pair[0], back[1]}};
	case CHANNEL_EVENTFD:
		for (int i = 0; i < 2; i++)
			pair[i] = (int)BENCH_CALL(b, eventfd(0, 0));
		return (struct channel){{pair[0], pair[1]}, {pair[1], pair[0]}};
	case CHANNEL_UNIX:
		BENCH_CALL(b, socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
		break;
	case CHANNEL_TCP:
		open_tcp(b, pair);
		break;
	case CHANNEL_UDP:
		open_udp(b, pair);
		break;
	}
	return (struct channel){{pair[0], pair[0]}, {pair[1], pair[1]}};
}
