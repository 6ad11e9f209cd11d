#include "cases/support/bandwidth.h"

struct share {
	struct buffers buffers;
	uint64_t outcome;
};

struct job {
	const struct pass *pass;
	struct share *shares;
	/* Empty when each member has cached buffers of its own. */
	struct buffers large;
	uint64_t passes;
};

static void take_share(struct member *member)
{
	const struct job *job = member->context;
	struct buffers *buffers = &job->shares[member->index].buffers;

	*buffers = job->large.bytes ? buffers_part(job->large, member->index, member->team_size)
				    : cached_buffers(member->b);
	buffers_spoil_target(*buffers);
}

static void run_passes(struct member *member)
{
	const struct job *job = member->context;
	struct share *share = &job->shares[member->index];
	uint64_t outcome = 0;

	for (uint64_t i = 0; i < job->passes; i++)
		outcome = job->pass->run(share->buffers);
	share->outcome = outcome;
}

static unsigned time_job(struct bench *b, struct job job)
{
	enum team_size size = (enum team_size)bench_argument(b);
	unsigned members = team_members(b, size);

	job.shares = bench_map(b, members * sizeof(*job.shares));
	team_run(b, size, &(struct team_work){take_share, run_passes, &job});
	for (unsigned i = 0; i < members; i++)
		BENCH_VERIFY(b, job.pass->was_done(job.shares[i].buffers, job.shares[i].outcome));
	return members;
}

void time_large_pass(struct bench *b, const struct pass *pass)
{
	time_job(b,
		 (struct job){.pass = pass, .large = large_buffers(b), .passes = bench_count(b)});
}

void time_cached_passes(struct bench *b, const struct pass *pass)
{
	unsigned members = team_members(b, (enum team_size)bench_argument(b));
	uint64_t passes = (bench_count(b) + members - 1) / members;

	time_job(b, (struct job){.pass = pass, .passes = passes});
	bench_set_count(b, passes * members);
}
