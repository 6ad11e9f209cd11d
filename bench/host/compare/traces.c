#include "host/compare/traces.h"

#include <math.h>

#include "lib/base/text.h"

#define SHARE_EXPLAINED 0.9

/* These last as long as another task works, so they would count that task's time again. */
static bool only_waits(const char *call)
{
	static const char *const calls[] = {
		"wait4", "waitid",	  "futex*",	     "*poll", "*select*",   "epoll_*wait*",
		"pause", "rt_sigsuspend", "rt_sigtimedwait", "vfork", "*nanosleep", "total"};

	for (size_t i = 0; i < COUNT_OF(calls); i++)
		if (text_matches(calls[i], call))
			return true;
	return false;
}

static json_t *member_object(json_t *object, const char *key)
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, json_object());
	return json_object_get(object, key);
}

static double member_number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static void add_to_member(json_t *object, const char *key, double amount)
{
	json_object_set_new(object, key, json_real(member_number(object, key) + fmax(amount, 0)));
}

static void add_pass(json_t *sums, const json_t *calls)
{
	json_t *call;
	size_t index;

	add_to_member(sums, "passes", 1);
	json_array_foreach(calls, index, call) {
		const char *name = json_string_value(json_object_get(call, "name"));

		if (!name || only_waits(name))
			continue;
		add_to_member(member_object(sums, "counts"), name, member_number(call, "count"));
		add_to_member(member_object(sums, "seconds"), name, member_number(call, "seconds"));
	}
}

void traces_add(json_t *traces, const struct result *result)
{
	json_t *trace;
	size_t index;

	json_array_foreach(json_object_get(result->extra, "traces"), index, trace) {
		const char *workload = json_string_value(json_object_get(trace, "workload"));
		const char *dir = json_string_value(json_object_get(trace, "dir"));
		const json_t *calls = json_object_get(trace, "calls");

		if (workload && dir && json_array_size(calls))
			add_pass(member_object(member_object(traces, workload), dir), calls);
	}
}

json_t *traces_find(const json_t *traces, const char *workload, const char *dir)
{
	return json_object_get(json_object_get(traces, workload), dir);
}

static double mean_of(const json_t *sums, const char *figure, const char *call)
{
	double sum = member_number(json_object_get(sums, figure), call);

	return sums ? sum / member_number(sums, "passes") : 0;
}

static json_t *mean_calls(const json_t *sums)
{
	json_t *calls = json_array();
	const char *name;
	json_t *unused;

	json_object_foreach(json_object_get(sums, "seconds"), name, unused)
		json_array_append_new(calls, json_pack("{ss sf sf}", "name", name, "count",
						       mean_of(sums, "counts", name), "seconds",
						       mean_of(sums, "seconds", name)));
	return calls;
}

json_t *traces_as_means(json_t *traces)
{
	json_t *means = json_array();
	const char *workload;
	const char *dir;
	json_t *by_dir;
	json_t *sums;

	json_object_foreach(traces, workload, by_dir)
		json_object_foreach(by_dir, dir, sums)
			json_array_append_new(means,
					      json_pack("{ss ss so}", "workload", workload, "dir",
							dir, "calls", mean_calls(sums)));
	return means;
}

static int larger_share_first(const void *left, const void *right)
{
	double a = ((const struct call_difference *)left)->share;
	double b = ((const struct call_difference *)right)->share;

	return (a < b) - (a > b);
}

struct trace_difference traces_explain(const json_t *from, const json_t *to, double measured)
{
	const json_t *variants[] = {from, to};
	json_t *names[] = {json_object_get(from, "seconds"), json_object_get(to, "seconds")};
	AUTO_FREE struct call_difference *calls = xcalloc(
		json_object_size(names[0]) + json_object_size(names[1]) + 1, sizeof(*calls));
	struct trace_difference difference = {0};
	size_t count = 0;
	double total = 0;
	const char *name;
	json_t *unused;

	for (size_t variant = 0; variant < 2; variant++)
		json_object_foreach(names[variant], name, unused)
			if (variant == 0 || !json_object_get(names[0], name))
				calls[count++].name = name;
	for (struct call_difference *call = calls; call < calls + count; call++) {
		for (size_t variant = 0; variant < 2; variant++) {
			call->counts[variant] = mean_of(variants[variant], "counts", call->name);
			call->seconds[variant] = mean_of(variants[variant], "seconds", call->name);
		}
		total += call->seconds[1] - call->seconds[0];
	}
	difference.disagrees = total * measured < 0;
	if (total == 0 || !isfinite(total) || difference.disagrees)
		return difference;

	/* Shares are of all that moved the way the total did, so they add up to 1. */
	double moved = 0;

	for (struct call_difference *call = calls; call < calls + count; call++) {
		call->share = fmax((call->seconds[1] - call->seconds[0]) * copysign(1, total), 0);
		moved += call->share;
	}
	qsort(calls, count, sizeof(*calls), larger_share_first);
	for (double shown = 0; shown < SHARE_EXPLAINED && difference.count < CALLS_LISTED &&
			       difference.count < count;) {
		struct call_difference *call = &difference.calls[difference.count];

		*call = calls[difference.count++];
		call->share /= moved;
		shown += call->share;
	}
	return difference;
}
