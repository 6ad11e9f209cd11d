/* select, poll and epoll over descriptors that are all ready. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>

#include "bench.h"

#define MOST_FDS 1000

static int ready_descriptor(struct bench *b)
{
	return (int)BENCH_CALL(b, eventfd(1, 0));
}

static void verify_all_were_ready(struct bench *b, uint64_t ready)
{
	BENCH_VERIFY(b, ready == bench_count(b) * bench_argument(b));
}

static void use_select(struct bench *b)
{
	uint64_t ready = 0;
	fd_set watched;
	int highest = 0;

	FD_ZERO(&watched);
	for (uint64_t i = 0; i < bench_argument(b); i++) {
		highest = ready_descriptor(b);
		if (highest >= FD_SETSIZE)
			bench_skip(b, "too many descriptors are already open for select");
		FD_SET((unsigned)highest, &watched);
	}
	/* All are ready, so each call leaves the set as it was. */
	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			ready += (uint64_t)BENCH_CALL(
				b, select(highest + 1, &watched, NULL, NULL, NULL));
	verify_all_were_ready(b, ready);
}

static void use_poll(struct bench *b)
{
	struct pollfd watched[MOST_FDS];
	nfds_t fds = bench_argument(b);
	uint64_t ready = 0;

	for (nfds_t i = 0; i < fds; i++)
		watched[i] = (struct pollfd){.fd = ready_descriptor(b), .events = POLLIN};
	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			ready += (uint64_t)BENCH_CALL(b, poll(watched, fds, -1));
	verify_all_were_ready(b, ready);
}

static void use_epoll(struct bench *b)
{
	struct epoll_event events[MOST_FDS] = {{.events = EPOLLIN}};
	int set = (int)BENCH_CALL(b, epoll_create1(0));
	int fds = (int)bench_argument(b);
	uint64_t ready = 0;

	for (int i = 0; i < fds; i++)
		BENCH_CALL(b, epoll_ctl(set, EPOLL_CTL_ADD, ready_descriptor(b), &events[0]));
	for (uint64_t count; (count = bench_slice(b));)
		while (count--)
			ready += (uint64_t)BENCH_CALL(b, epoll_wait(set, events, fds, -1));
	verify_all_were_ready(b, ready);
}

#define READINESS(call, fds, peer_test)                                                            \
	BENCH(call##_##fds, .name = "io/" #call "/fds=" #fds,                                      \
	      .title = "Calling " #call " on " #fds " descriptors", .run = use_##call,             \
	      .argument = (fds), .descriptors = (fds) + 1, .params = "fds=" #fds,                  \
	      .summary = "One " #call " call over " #fds " eventfds that are all ready",           \
	      .peer = "LEBench " peer_test)

READINESS(select, 10, "select");
READINESS(select, 1000, "select big");
READINESS(poll, 10, "poll");
READINESS(poll, 1000, "poll big");
READINESS(epoll, 10, "epoll");
READINESS(epoll, 1000, "epoll big");
