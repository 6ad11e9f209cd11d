/* Whether two variants were interleaved, so that a drift of the host touched both alike. */
#include <math.h>
#include <string.h>

#include "host/compare/comparison.h"
#include "lib/base/text.h"

/* How far one variant may run ahead of the other: two boots, and never two fifths of them all. */
#define BOOTS_AHEAD 2.0
#define SHARE_AHEAD 0.4
/* Enough for one lost boot in five, but not for boots added to one variant on another day. */
#define SHARE_IN_OTHER_SESSIONS 0.2
#define ROUNDING 1e-9

static double share_in_session(const struct compared_variant *variant, const char *session)
{
	size_t count = 0;

	for (size_t i = 0; i < variant->boot_count; i++)
		count += text_equal(variant->boots[i].session, session);
	return (double)count / (double)variant->boot_count;
}

static bool share_sessions(const struct compared_variant *base,
			   const struct compared_variant *other)
{
	double unmatched = 0;

	for (size_t i = 0; i < base->boot_count; i++) {
		const char *session = base->boots[i].session;
		double matched =
			session ? share_in_session(other, session) / share_in_session(base, session)
				: 0;

		unmatched += fmax(1 - matched, 0) / (double)base->boot_count;
	}
	return unmatched <= SHARE_IN_OTHER_SESSIONS + ROUNDING;
}

static double share_started_by(const struct compared_variant *variant, const char *time)
{
	size_t count = 0;

	for (size_t i = 0; i < variant->boot_count; i++)
		count += strcmp(variant->boots[i].started, time) <= 0;
	return (double)count / (double)variant->boot_count;
}

/* The most by which the variant was ever ahead, as a share of its boots; 1 if that is not known. */
static double greatest_lead(const struct compared_variant *variant,
			    const struct compared_variant *rival)
{
	double lead = 0;

	for (size_t i = 0; i < variant->boot_count; i++) {
		const char *time = variant->boots[i].started;

		/* Times in this form sort as text. */
		if (!text_matches("*-*-*T*:*:*Z", time) && !text_matches("*-*-*T*:*:*+00:00", time))
			return 1;
		lead = fmax(lead, share_started_by(variant, time) - share_started_by(rival, time));
	}
	return lead;
}

bool variants_are_interleaved(const struct compared_variant *base,
			      const struct compared_variant *other)
{
	double fewer = fmin((double)base->boot_count, (double)other->boot_count);
	double allowed = fmin(BOOTS_AHEAD / fewer, fewer == 2 ? 0.5 : SHARE_AHEAD) + ROUNDING;

	return share_sessions(base, other) ||
	       (greatest_lead(base, other) <= allowed && greatest_lead(other, base) <= allowed);
}
