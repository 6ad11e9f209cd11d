#include "cases/support/team.h"

#include <sched.h>
#include <stdatomic.h>

#include "cases/support/tasks.h"

struct team {
	const struct team_work *work;
	atomic_uint ready;
	atomic_uint started;
	atomic_uint finished;
};

struct seat {
	struct member member;
	struct team *team;
	pthread_t thread;
};

/* Spins, since waking a sleeping CPU would be timed with the work. */
static void await(const atomic_uint *counter, unsigned value)
{
	while (*counter < value)
		sched_yield();
}

static void get_ready(struct seat *seat)
{
	if (seat->member.team_size > 1)
		bench_pin(seat->member.b, seat->member.index);
	if (seat->team->work->prepare)
		seat->team->work->prepare(&seat->member);
	seat->team->ready++;
}

static void *follow(void *context)
{
	struct seat *seat = context;

	get_ready(seat);
	if (seat->team->work->timed) {
		await(&seat->team->started, 1);
		seat->team->work->timed(&seat->member);
		seat->team->finished++;
	}
	return NULL;
}

static void lead(struct seat *seat)
{
	struct team *team = seat->team;

	get_ready(seat);
	if (!team->work->timed)
		return;
	await(&team->ready, seat->member.team_size);
	bench_start(seat->member.b);
	team->started = 1;
	team->work->timed(&seat->member);
	await(&team->finished, seat->member.team_size - 1);
	bench_stop(seat->member.b);
}

unsigned team_members(const struct bench *b, enum team_size size)
{
	return size == ALL_CPUS ? bench_cpu_count(b) : 1;
}

void team_run(struct bench *b, enum team_size size, const struct team_work *work)
{
	unsigned members = team_members(b, size);
	struct seat *seats = bench_map(b, members * sizeof(*seats));
	struct team team = {.work = work};
	cpu_set_t unpinned;

	BENCH_CALL(b, sched_getaffinity(0, sizeof(unpinned), &unpinned));
	for (unsigned i = 0; i < members; i++) {
		seats[i] = (struct seat){.member = {b, i, members, work->context}, .team = &team};
		if (i > 0)
			seats[i].thread = start_thread(b, follow, &seats[i]);
	}
	lead(&seats[0]);
	for (unsigned i = 1; i < members; i++)
		join_thread(b, seats[i].thread);
	if (members > 1)
		BENCH_CALL(b, sched_setaffinity(0, sizeof(unpinned), &unpinned));
}
