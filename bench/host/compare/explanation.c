/*
 * A function's part of a metric is its share of the samples times the metric's timed value, so the
 * cost of sampling and the noise of the untimed pass stay out of the figures.
 */
#include "host/compare/explanation.h"

#include <math.h>
#include <string.h>

#include "lib/base/text.h"

/* Some hundred functions are looked at, so one must stand well clear of the sampling error. */
#define LEAST_DEVIATIONS 3.5
#define LEAST_SHARE_PERCENT 1.0
/* Without noise to spread them, a coarse timer's samples favour some places in a counted loop. */
#define LEAST_COUNTED_PART 0.02

/* A variant's value as a cost, and its samples. */
struct sampled {
	double cost;
	double samples;
	json_t *functions;
};

struct part {
	double cost;
	double variance;
};

bool change_moved(const struct change *change)
{
	return change->verdict == VERDICT_WORSE || change->verdict == VERDICT_BETTER ||
	       (change->verdict == VERDICT_TOO_FEW_BOOTS && fabs(change->percent) > change->margin);
}

static struct sampled sampled_of(const struct series *series, double value)
{
	return (struct sampled){series->better == BETTER_HIGHER ? 1000 / value : value,
				series->function_samples, series->functions};
}

static struct part part_of(const struct sampled *variant, const char *function)
{
	double samples = json_number_value(json_object_get(variant->functions, function));
	double each = variant->cost / variant->samples;

	return (struct part){samples * each, (samples + 1) * each * each};
}

static int by_size(const void *left, const void *right)
{
	const struct function_share *a = left, *b = right;
	double excess = fabs(b->share_percent) - fabs(a->share_percent);

	return excess != 0 ? (excess > 0) - (excess < 0) : strcmp(a->name, b->name);
}

static int by_share(const void *left, const void *right)
{
	const struct function_share *a = left, *b = right;

	return (a->share_percent > 0) != (b->share_percent > 0) ? (a->share_percent > 0 ? -1 : 1)
								: by_size(left, right);
}

/* Keeps the largest of the functions that it is offered. */
static void offer(struct explanation *explanation, const struct sampled *base,
		  const struct sampled *other, const char *name)
{
	struct part from = part_of(base, name), to = part_of(other, name);
	struct function_share function = {name, from.cost, to.cost,
					  100 * (to.cost - from.cost) / (other->cost - base->cost)};
	struct function_share *listed = explanation->functions;
	double error = LEAST_DEVIATIONS * sqrt(from.variance + to.variance);

	if (text_equal(explanation->unit, "insn/op"))
		error = fmax(error, LEAST_COUNTED_PART * base->cost);
	if (fabs(to.cost - from.cost) < error || fabs(function.share_percent) < LEAST_SHARE_PERCENT)
		return;
	if (explanation->count < FUNCTIONS_LISTED)
		listed[explanation->count++] = function;
	else if (by_size(&function, &listed[FUNCTIONS_LISTED - 1]) < 0)
		listed[FUNCTIONS_LISTED - 1] = function;
	qsort(listed, explanation->count, sizeof(*listed), by_size);
}

bool change_explain(const struct change *change, struct explanation *explanation)
{
	if (!change_moved(change) || !(change->base->function_samples > 0) ||
	    !(change->other->function_samples > 0))
		return false;

	struct sampled base = sampled_of(change->base, change->base_value);
	struct sampled other = sampled_of(change->other, change->other_value);
	const char *name;
	json_t *samples;

	if (!isnormal(other.cost - base.cost))
		return false;
	*explanation = (struct explanation){
		.unit = change->base->better == BETTER_HIGHER ? "ms/GiB" : change->base->unit,
		.unexplained_percent = 100};
	json_object_foreach(other.functions, name, samples)
		offer(explanation, &base, &other, name);
	json_object_foreach(base.functions, name, samples)
		if (!json_object_get(other.functions, name))
			offer(explanation, &base, &other, name);
	qsort(explanation->functions, explanation->count, sizeof(struct function_share), by_share);
	for (size_t i = 0; i < explanation->count; i++)
		explanation->unexplained_percent -= explanation->functions[i].share_percent;
	return true;
}

static json_t *explanation_to_json(const struct explanation *explanation, const char *metric,
				   const char *variant)
{
	json_t *functions = json_array();

	for (size_t i = 0; i < explanation->count; i++) {
		const struct function_share *function = &explanation->functions[i];

		json_array_append_new(functions,
				      json_pack("{so sf sf sf}", "name", json_text(function->name),
						"base", function->base, "other", function->other,
						"share_percent", function->share_percent));
	}
	return json_pack("{so so so so sf}", "name", json_text(metric), "variant",
			 json_text(variant), "unit", json_text(explanation->unit), "functions",
			 functions, "unexplained_percent", explanation->unexplained_percent);
}

json_t *explanations_to_json(const struct comparison *comparison)
{
	json_t *all = json_array();
	struct explanation explanation;

	for (size_t i = 0; i < comparison->pair_count; i++) {
		const struct pair *pair = &comparison->pairs[i];

		for (size_t row = 0; row < comparison->names.count; row++)
			if (change_explain(&pair->changes[row], &explanation))
				json_array_append_new(all,
						      explanation_to_json(&explanation,
									  pair->changes[row].name,
									  pair->other->name));
	}
	return all;
}

/* Preemption, the tick, mitigations, hardening, debugging, and then memory and the compiler. */
static const char options_that_matter[] =
	"PREEMPT PREEMPT_NONE PREEMPT_VOLUNTARY PREEMPT_LAZY PREEMPT_RT PREEMPT_DYNAMIC "
	"HZ HZ_PERIODIC NO_HZ_IDLE NO_HZ_FULL VIRT_CPU_ACCOUNTING_GEN IRQ_TIME_ACCOUNTING "
	"CPU_MITIGATIONS SPECULATION_MITIGATIONS MITIGATION_* PAGE_TABLE_ISOLATION RETPOLINE "
	"RETHUNK SLS X86_KERNEL_IBT CFI CFI_CLANG UNMAP_KERNEL_AT_EL0 SHADOW_CALL_STACK "
	"INIT_ON_ALLOC_DEFAULT_ON INIT_ON_FREE_DEFAULT_ON INIT_STACK_ALL_* HARDENED_USERCOPY "
	"FORTIFY_SOURCE STACKPROTECTOR_STRONG RANDOMIZE_KSTACK_OFFSET_DEFAULT ZERO_CALL_USED_REGS "
	"SLAB_FREELIST_HARDENED RANDOM_KMALLOC_CACHES LIST_HARDENED *STACKLEAK KSTACK_ERASE "
	"KASAN KCSAN KMSAN UBSAN KCOV GCOV_KERNEL LOCKDEP PROVE_LOCKING LOCK_STAT DEBUG_KMEMLEAK "
	"DEBUG_PREEMPT DEBUG_SPINLOCK DEBUG_MUTEXES DEBUG_ATOMIC_SLEEP DEBUG_LIST DEBUG_OBJECTS "
	"DEBUG_VM DEBUG_PAGEALLOC DEBUG_ENTRY SLUB_DEBUG_ON PAGE_TABLE_CHECK_ENFORCED "
	"SMP TRANSPARENT_HUGEPAGE_ALWAYS LRU_GEN_ENABLED PER_VMA_LOCK MEMCG PSI AUDITSYSCALL "
	"CC_OPTIMIZE_FOR_SIZE LTO_CLANG CC_VERSION_TEXT";

static const char *option_value(const json_t *config, const char *name)
{
	const char *value = json_string_value(json_object_get(config, name));

	return value ? value : "n";
}

/* Linux 6.9 put MITIGATION_ before the names of several options, which is no difference. */
static const char *value_by_either_name(const json_t *config, const char *name)
{
	const char *bare = text_after(name, "MITIGATION_");
	AUTO_FREE char *alias = bare ? xstrdup(bare) : xformat("MITIGATION_%s", name);

	return option_value(config, json_object_get(config, name) ? name : alias);
}

static void move_matching(struct option_difference *items, size_t count, size_t *placed,
			  const char *pattern)
{
	for (size_t i = *placed; i < count; i++) {
		struct option_difference item = items[i];

		if (!text_matches(pattern, item.name))
			continue;
		item.matters = true;
		memmove(&items[*placed + 1], &items[*placed], (i - *placed) * sizeof(item));
		items[(*placed)++] = item;
	}
}

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct option_difference *)left)->name,
		      ((const struct option_difference *)right)->name);
}

size_t kernel_options_differ(const struct compared_variant *base,
			     const struct compared_variant *other,
			     struct option_difference **differences)
{
	json_t *configs[] = {base->kernel_config, other->kernel_config};
	size_t count = 0, placed = 0;
	AUTO_LIST patterns = {0};
	const char *name;
	json_t *value;

	*differences = xcalloc(json_object_size(configs[0]) + json_object_size(configs[1]) + 1,
			       sizeof(**differences));
	for (size_t i = 0; configs[0] && configs[1] && i < COUNT_OF(configs); i++) {
		json_object_foreach(configs[i], name, value) {
			struct option_difference item = {
				name, value_by_either_name(configs[0], name),
				value_by_either_name(configs[1], name), false};

			if (!text_equal(item.base, item.other) &&
			    !(i && json_object_get(configs[0], name)))
				(*differences)[count++] = item;
		}
	}
	qsort(*differences, count, sizeof(**differences), by_name);
	list_split(&patterns, options_that_matter, " ");
	for (size_t i = 0; i < patterns.count; i++)
		move_matching(*differences, count, &placed, patterns.items[i]);
	return count;
}
