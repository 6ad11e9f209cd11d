/* What the reports for people say, in the order in which they say it. */
#pragma once

#include "host/compare/comparison.h"
#include "host/report/page.h"

/* "on against off: 3 worse, 1 better, of 50 metrics". */
NEVER_NULL char *story_headline(const struct comparison *comparison, const struct pair *pair);
/* The sentences under the headline: what the counts mean, and what the data could have shown. */
void story_explain(const struct page *page, const struct comparison *comparison,
		   const struct pair *pair);
/* Warnings, and what differed between the environments. */
void story_context(const struct page *page, const struct comparison *comparison);
/* Directories side by side, system calls, metrics not compared, the command, and the key. */
void story_details(const struct page *page, const struct comparison *comparison);
/* All of it, with the metrics as tables. */
void story_tell(const struct page *page, const struct comparison *comparison);

/* "worse", with "?" after it if it is confounded. */
struct short_text story_verdict(const struct pair *pair, const struct change *change);
struct short_text story_change(const struct change *change);
/* "+1.0% to +3.0%". */
struct short_text story_interval(const struct change *change);
/* "3 of 5 and 5 of 5 boots" if any boot lacks the metric; else empty. */
struct short_text story_gaps(const struct pair *pair, const struct change *change);
