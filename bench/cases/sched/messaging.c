/* hackbench: in each group, each of 20 senders writes to each of 20 receivers. */
#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cases/support/tasks.h"

#define PER_SIDE 20
#define MESSAGE_BYTES 100
#define MAX_GROUPS 20

struct shape {
	unsigned groups;
	unsigned loops;
	bool pipes;
	bool threads;
};

struct run {
	struct bench *b;
	struct shape shape;
	int ready[2];
	int wake[2];
	/* Shared with the child processes. */
	_Atomic uint64_t *received_bytes;
	struct task *tasks;
	unsigned task_count;
};

struct task {
	struct run *run;
	/* A receiver has one channel; a sender has the writing end of each in its group. */
	int channel[2];
	const int *outputs;
	pid_t process;
	pthread_t thread;
};

static void await_start(struct run *run)
{
	struct pollfd wake = {.fd = run->wake[0], .events = POLLIN};

	BENCH_CALL(run->b, write(run->ready[1], "", 1));
	BENCH_CALL(run->b, poll(&wake, 1, -1));
}

static void *send_all(void *context)
{
	const struct task *task = context;
	struct run *run = task->run;
	const char message[MESSAGE_BYTES] = {0};

	await_start(run);
	for (unsigned i = 0; i < run->shape.loops * PER_SIDE; i++) {
		for (size_t done = 0; done < MESSAGE_BYTES;)
			done += (size_t)BENCH_CALL(run->b,
						   write(task->outputs[i % PER_SIDE],
							 message + done, MESSAGE_BYTES - done));
	}
	return NULL;
}

static void *receive_all(void *context)
{
	const struct task *task = context;
	struct run *run = task->run;
	char message[MESSAGE_BYTES];
	uint64_t total = 0;

	if (!run->shape.threads)
		close(task->channel[1]);
	await_start(run);
	while (total < run->shape.loops * PER_SIDE * MESSAGE_BYTES) {
		long length = BENCH_CALL(run->b, read(task->channel[0], message,
						      MESSAGE_BYTES - total % MESSAGE_BYTES));

		BENCH_VERIFY(run->b, length > 0);
		total += (uint64_t)length;
	}
	*run->received_bytes += total;
	return NULL;
}

static void open_channel(const struct run *run, int fds[2])
{
	if (run->shape.pipes)
		BENCH_CALL(run->b, pipe(fds));
	else
		BENCH_CALL(run->b, socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
}

static void start_task(struct run *run, void *(*work)(void *), struct task description)
{
	struct task *task = &run->tasks[run->task_count++];

	*task = description;
	if (run->shape.threads) {
		task->thread = start_thread(run->b, work, task);
		return;
	}
	task->process = start_process(run->b);
	if (task->process == 0) {
		work(task);
		_exit(0);
	}
}

static void start_group(struct run *run, int outputs[PER_SIDE])
{
	for (unsigned i = 0; i < PER_SIDE; i++) {
		struct task receiver = {.run = run};

		open_channel(run, receiver.channel);
		start_task(run, receive_all, receiver);
		outputs[i] = receiver.channel[1];
		if (!run->shape.threads)
			close(receiver.channel[0]);
	}
	for (unsigned i = 0; i < PER_SIDE; i++)
		start_task(run, send_all, (struct task){.run = run, .outputs = outputs});
	for (unsigned i = 0; i < PER_SIDE && !run->shape.threads; i++)
		close(outputs[i]);
}

/* As in perf, the time covers the start signal, the traffic, exit and reaping, but no fork. */
static void time_traffic(struct run *run)
{
	struct bench *b = run->b;
	char byte;

	for (unsigned i = 0; i < run->task_count; i++)
		BENCH_CALL(b, read(run->ready[0], &byte, 1));
	bench_start(b);
	BENCH_CALL(b, write(run->wake[1], "", 1));
	for (unsigned i = 0; i < run->task_count; i++) {
		if (run->shape.threads)
			join_thread(b, run->tasks[i].thread);
		else
			reap(b, run->tasks[i].process, 0);
	}
	bench_stop(b);
}

static void exchange(struct bench *b, struct shape shape)
{
	int outputs[MAX_GROUPS][PER_SIDE];
	struct run run = {
		.b = b,
		.shape = shape,
		.received_bytes = map_shared(b, sizeof(*run.received_bytes)),
		.tasks = bench_map(b, shape.groups * 2 * PER_SIDE * sizeof(*run.tasks)),
	};
	uint64_t messages = (uint64_t)shape.groups * PER_SIDE * PER_SIDE * shape.loops;

	open_channel(&run, run.ready);
	open_channel(&run, run.wake);
	for (unsigned i = 0; i < shape.groups; i++)
		start_group(&run, outputs[i]);
	time_traffic(&run);
	BENCH_VERIFY(b, *run.received_bytes == messages * MESSAGE_BYTES);
}

static void full_size(struct bench *b)
{
	exchange(b, (struct shape){.groups = MAX_GROUPS, .loops = 100});
}

enum variant {
	SOCKETS,
	PIPES,
	THREADS,
};

static void small(struct bench *b)
{
	exchange(b, (struct shape){.groups = 1,
				   .loops = 25,
				   .pipes = bench_argument(b) == PIPES,
				   .threads = bench_argument(b) == THREADS});
}

#define SMALL(variant)                                                                             \
	.run = small, .argument = (variant), .unit = BENCH_SECONDS, .fixed_count = 1,              \
	.samples = 10, .tasks = 40, .descriptors = 44, .memory_bytes = 24 * MIB,                   \
	.params = "groups=1 tasks=40 loops=25 bytes=100"

BENCH(full, .name = "sched/messaging", .title = "Messaging among 800 processes", .run = full_size,
      .unit = BENCH_SECONDS, .fixed_count = 1, .samples = 2, .heavy = true, .tasks = 800,
      .descriptors = 26, .memory_bytes = 384 * MIB,
      .params = "groups=20 tasks=800 loops=100 bytes=100",
      .summary = "800 processes pass 800,000 messages over Unix sockets, and exit",
      .peer = "perf bench sched messaging -g 20");
BENCH(sockets, .name = "sched/messaging-small", .title = "Messaging among 40 processes",
      SMALL(SOCKETS), .summary = "40 processes pass 10,000 messages over Unix sockets, and exit",
      .peer = "perf bench sched messaging -g 1 -l 25");
BENCH(pipes, .name = "sched/messaging-small/via=pipes", .title = "Messaging over pipes",
      SMALL(PIPES), .summary = "40 processes pass 10,000 messages over pipes, and exit",
      .peer = "perf bench sched messaging -g 1 -l 25 -p");
BENCH(threads, .name = "sched/messaging-small/tasks=threads", .title = "Messaging among 40 threads",
      SMALL(THREADS), .summary = "40 threads pass 10,000 messages over Unix sockets, and exit",
      .peer = "perf bench sched messaging -g 1 -l 25 -t");
