#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "cases/support/channel.h"

struct server {
	int listener;
	socklen_t length;
	union {
		struct sockaddr any;
		struct sockaddr_in internet;
		struct sockaddr_un local;
	} address;
};

static void connect_once(struct bench *b, const struct server *server, bool verify)
{
	/* A reset leaves no TIME_WAIT entry to use up the machine's ports, or to slow the next. */
	const struct linger reset = {.l_onoff = 1};
	int client = (int)BENCH_CALL(b, socket(server->address.any.sa_family, SOCK_STREAM, 0));
	char byte = 0;

	BENCH_CALL(b, setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)));
	BENCH_CALL(b, connect(client, &server->address.any, server->length));

	int accepted = (int)BENCH_CALL(b, accept(server->listener, NULL, NULL));

	if (verify) {
		BENCH_CALL(b, write(client, "x", 1));
		BENCH_VERIFY(b, read(accepted, &byte, 1) == 1 && byte == 'x');
	}
	close(client);
	close(accepted);
}

static void time_connections(struct bench *b, const struct server *server)
{
	BENCH_CALL(b, listen(server->listener, 8));
	connect_once(b, server, true);
	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			connect_once(b, server, false);
	connect_once(b, server, true);
}

static void over_tcp(struct bench *b)
{
	struct server server = {.length = sizeof(server.address.internet)};

	server.listener = loopback_socket(b, SOCK_STREAM, &server.address.internet);
	time_connections(b, &server);
}

static void over_unix_socket(struct bench *b)
{
	struct server server = {.length = sizeof(server.address.local),
				.address.local = {AF_UNIX, "socket"}};

	server.listener = (int)BENCH_CALL(b, socket(AF_UNIX, SOCK_STREAM, 0));
	BENCH_CALL(b, bind(server.listener, &server.address.any, server.length));
	time_connections(b, &server);
}

BENCH(tcp, .name = "ipc/tcp-connect", .title = "Making a TCP connection", .run = over_tcp,
      .summary = "Connects, accepts and resets a loopback TCP connection",
      .peer = "lmbench lat_connect");
BENCH(unix_socket, .name = "ipc/unix-connect", .title = "Connecting to a Unix socket",
      .run = over_unix_socket, .disk_bytes = 4 * KIB,
      .summary = "Connects, accepts and closes a Unix socket", .peer = "lmbench lat_unix_connect");
