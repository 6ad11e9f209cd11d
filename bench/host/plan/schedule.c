#include "host/plan/schedule.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/hash.h"
#include "lib/base/list.h"
#include "lib/base/random.h"
#include "lib/base/text.h"

/* A session's id starts with a hash of its variants, so the results alone tell whom it joined. */
#define MEMBER_DIGITS 8

static struct session_id new_session(const struct standing *variants, size_t count, unsigned block,
				     uint64_t *seed)
{
	AUTO_LIST members = {0};
	struct session_id session;

	for (size_t i = 0; i < count; i++)
		if (variants[i].finished < block)
			list_addf(&members, "%s/%s", variants[i].name, variants[i].plan_id);
	list_sort(&members);

	AUTO_FREE char *text = list_join(&members, "\n");

	snprintf(session.text, sizeof(session.text), "%.*s-%08x", MEMBER_DIGITS,
		 hash_bytes(text, strlen(text)).hex, (unsigned)random_next(seed));
	return session;
}

/* The session goes on if it joined these very variants, and none is more than a boot behind. */
static const char *session_to_resume(const struct standing *variants, size_t count)
{
	uint64_t unused = 0;
	struct session_id of_all = new_session(variants, count, UINT_MAX, &unused);
	const struct standing *leader = variants;

	for (size_t i = 0; i < count; i++)
		if (variants[i].finished > leader->finished)
			leader = &variants[i];
	if (!leader->last_session || strlen(leader->last_session) != strlen(of_all.text) ||
	    strncmp(leader->last_session, of_all.text, MEMBER_DIGITS) != 0)
		return NULL;
	for (size_t i = 0; i < count; i++)
		if (variants[i].finished + 1 < leader->finished ||
		    (variants[i].finished == leader->finished &&
		     !text_equal(variants[i].last_session, leader->last_session)))
			return NULL;
	return leader->last_session;
}

static void shuffle(struct step_of_plan *steps, size_t count, uint64_t *seed)
{
	for (; count > 1; count--) {
		size_t chosen = (size_t)random_below(seed, count);
		struct step_of_plan last = steps[count - 1];

		steps[count - 1] = steps[chosen];
		steps[chosen] = last;
	}
}

struct step_of_plan *schedule_boots(const struct standing *variants, size_t variant_count,
				    unsigned boots, uint64_t seed, size_t *step_count)
{
	struct step_of_plan *steps = xcalloc(variant_count * boots, sizeof(*steps));
	const char *resumed = session_to_resume(variants, variant_count);
	struct session_id session = {""};
	size_t session_size = 0;

	*step_count = 0;
	if (resumed)
		snprintf(session.text, sizeof(session.text), "%s", resumed);
	for (unsigned block = 1; block <= boots; block++) {
		struct step_of_plan *first = steps + *step_count;
		size_t size = 0;

		for (size_t i = 0; i < variant_count; i++)
			if (variants[i].finished < block)
				first[size++] = (struct step_of_plan){.variant = i, .block = block};
		/* Variants that catch up are interleaved with each other, not with those ahead. */
		if (!resumed && size != session_size)
			session = new_session(variants, variant_count, block, &seed);
		session_size = size;
		for (size_t i = 0; i < size; i++)
			first[i].session = session;
		shuffle(first, size, &seed);
		*step_count += size;
	}
	return steps;
}
