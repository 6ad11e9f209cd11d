#include "host/compare/facts.h"

#include <math.h>

#include "lib/base/text.h"

/* Two kernels leave a little more or less of the same memory; that is no change of its own. */
#define MEMORY_TOLERANCE 0.1

struct topic {
	const char *pattern;
	const char *words;
};

struct range {
	double least;
	double most;
};

/* NAN unless every value is a number. */
static struct range range_of(json_t *values)
{
	struct range range = {NAN, NAN};
	const char *text;
	json_t *value;

	json_object_foreach(values, text, value) {
		if (!json_is_number(value))
			return (struct range){NAN, NAN};
		range.least = fmin(range.least, json_number_value(value));
		range.most = fmax(range.most, json_number_value(value));
	}
	return range;
}

static bool ranges_are_apart(struct range a, struct range b, double tolerance)
{
	return a.most * (1 + tolerance) < b.least || b.most * (1 + tolerance) < a.least;
}

static bool fact_differs(const struct compared_variant *left, const struct compared_variant *right,
			 const char *key)
{
	if (!left->boot_count || !right->boot_count)
		return false;

	json_t *values = variant_fact(left, key);
	struct range a = range_of(values);
	struct range b = range_of(variant_fact(right, key));
	const char *text;
	json_t *value;

	if (!isnan(a.least) && !isnan(b.least))
		return ranges_are_apart(a, b, 0);
	json_object_foreach(values, text, value)
		if (!variant_has_fact(right, key, text))
			return true;
	return json_object_size(values) != json_object_size(variant_fact(right, key));
}

void facts_that_differ(const struct compared_variant *variants, size_t count,
		       struct string_list *keys)
{
	json_auto_t *all = json_object();
	const char *key;
	json_t *values;

	for (size_t i = 0; i < count; i++)
		json_object_update(all, variants[i].facts);
	json_object_foreach(all, key, values) {
		size_t variant = 1;

		while (variant < count && !fact_differs(&variants[0], &variants[variant], key))
			variant++;
		if (variant < count)
			list_add(keys, key);
	}
	list_sort(keys);
}

void facts_mismatched(const struct compared_variant *variants, size_t count,
		      struct string_list *lines)
{
	static const struct topic topics[] = {
		{"image.suite", "images"}, {"profile", "profiles"}, {"arch", "architectures"}};

	for (const struct topic *topic = topics; topic < topics + COUNT_OF(topics); topic++) {
		json_auto_t *all = json_object();
		AUTO_LIST parts = {0};

		for (size_t i = 0; i < count; i++) {
			AUTO_FREE char *text = variant_fact_text(&variants[i], topic->pattern);

			json_object_update(all, variant_fact(&variants[i], topic->pattern));
			if (variants[i].boot_count)
				list_addf(&parts, "%s has %s", variants[i].name, text);
		}

		AUTO_FREE char *joined = list_join(&parts, "; ");

		if (json_object_size(all) > 1)
			list_addf(lines, "the %s differ: %s", topic->words, joined);
	}
}

static bool was_changed(const struct compared_variant *base, const struct compared_variant *other,
			const char *key)
{
	if (!variant_fact(other, key))
		return false;
	if (text_equal(key, "memory.total_bytes"))
		return ranges_are_apart(range_of(variant_fact(base, key)),
					range_of(variant_fact(other, key)), MEMORY_TOLERANCE);
	return fact_differs(base, other, key);
}

void facts_changed(const struct compared_variant *base, const struct compared_variant *other,
		   struct string_list *things)
{
	static const struct topic topics[] = {
		{"kernel.release", "the kernel"},
		{"kernel.build", "the kernel"},
		{"kernel.cmdline", "the boot arguments"},
		{"platform", "the platform"},
		{"machine.id", "the machine"},
		{"cpu.model", "the machine"},
		{"arch", "the machine"},
		{"cpu.count", "the number of CPUs"},
		{"memory.total_bytes", "the memory"},
		{"wsl.version", "the WSL version"},
		{"windows.build", "the Windows build"},
		{"host.hypervisor", "the hypervisor"},
		{"host.accelerator", "the hypervisor"},
		{"emulated", "the hypervisor"},
		{"host.power", "the power supply"},
		{"dir.*.type", "a directory's file system"},
		{"dir.*.transport", "a directory's file system"},
		{"image.suite", "the image"},
		{"profile", "the profile"},
	};
	const char *key;
	json_t *values;

	for (const struct topic *topic = topics; topic < topics + COUNT_OF(topics); topic++)
		json_object_foreach(base->facts, key, values)
			if (text_matches(topic->pattern, key) &&
			    !list_contains(things, topic->words) && was_changed(base, other, key))
				list_add(things, topic->words);
}

static bool is_mixed(const char *key, json_t *values)
{
	struct range range = range_of(values);

	if (text_ends_with(key, "_bytes"))
		return range.most > range.least * (1 + MEMORY_TOLERANCE);
	return json_object_size(values) > 1;
}

void facts_mixed(const struct compared_variant *variant, struct string_list *lines)
{
	static const struct topic topics[] = {
		{"machine.id", "machines"},
		{"cpu.model", "machines"},
		{"cpu.count", "numbers of CPUs"},
		{"cgroup.cpus", "numbers of CPUs"},
		{"memory.total_bytes", "amounts of memory"},
		{"cgroup.memory_bytes", "amounts of memory"},
		{"platform", "platforms"},
		{"emulated", "emulated and real boots"},
		{"kernel.release", "kernels"},
		{"kernel.build", "kernels"},
		{"kernel.cmdline", "boot arguments"},
		{"wsl.version", "WSL versions"},
		{"dir.*.type", "file systems"},
		{"dir.*.transport", "file systems"},
	};
	AUTO_LIST mixed = {0};
	const char *key;
	json_t *values;

	for (const struct topic *topic = topics; topic < topics + COUNT_OF(topics); topic++)
		json_object_foreach(variant->facts, key, values)
			if (text_matches(topic->pattern, key) && is_mixed(key, values) &&
			    !list_contains(&mixed, topic->words))
				list_add(&mixed, topic->words);
	if (variant->plans.count > 1)
		list_add(&mixed, "plans");
	if (variant->labels.count > 1)
		list_add(&mixed, "labels");

	AUTO_FREE char *things = list_join(&mixed, ", ");

	if (mixed.count)
		list_addf(lines,
			  "%s mixes %s, so its boots are not repeats of one set-up; move the odd "
			  "results to a directory of their own",
			  variant->name, things);
}
