/* Go's benchmark format, one line for each metric and boot, for `benchstat -col variant`. */
#include <ctype.h>
#include <string.h>

#include "host/report/sections.h"
#include "lib/base/text.h"
#include "lib/base/unicode.h"

/* benchstat rescales only these two units, and its MB is a million bytes. */
struct go_unit {
	const char *ours;
	const char *theirs;
	double factor;
};

static const struct go_unit go_units[] = {
	{"s", "ns/op", 1e9},
	{"ns", "ns/op", 1},
	{"GiB/s", "MB/s", 1073.741824},
};

static struct go_unit go_unit_of(const struct series *series)
{
	for (size_t i = 0; i < COUNT_OF(go_units); i++)
		if (text_equal(series->unit, go_units[i].ours))
			return go_units[i];
	return (struct go_unit){series->unit, *series->unit ? series->unit : "units", 1};
}

static bool is_blank(uint32_t character)
{
	return character <= ' ' || (character >= 0x7F && character <= 0xA0) ||
	       character == 0x1680 || (character >= 0x2000 && character <= 0x205F) ||
	       character == 0x3000;
}

/* Fields are split at any white space. */
static char *one_field(const char *text)
{
	struct buffer field = {0};

	while (*text) {
		uint32_t character = utf8_next(&text);

		utf8_add(&field, is_blank(character) ? '_' : character);
	}
	return buffer_take(&field);
}

static char *go_name(const char *metric)
{
	char *name = one_field(metric);
	char *dash = strrchr(name, '-');

	name[0] = (char)toupper((unsigned char)name[0]);
	/* A final "-4" would be read as a number of CPUs. */
	if (dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789")])
		*dash = '_';
	return name;
}

static void print_line(struct buffer *out, const char *prefix, const char *text)
{
	AUTO_FREE char *clean = utf8_printable(text);

	buffer_printf(out, "%s%s\n", prefix, clean);
}

static void print_series(struct buffer *out, const struct series *series, json_t *declared_units)
{
	struct go_unit unit = go_unit_of(series);
	AUTO_FREE char *name = go_name(series->name);
	AUTO_FREE char *field = one_field(unit.theirs);

	if (!json_object_get(declared_units, field))
		buffer_printf(out, "Unit %s better=%s\n", field, better_name(series->better));
	json_object_set_new(declared_units, field, json_null());
	for (size_t i = 0; i < series->count; i++)
		buffer_printf(out, "Benchmark%s 1 %.10g %s\n", name,
			      series->values[i] * unit.factor, field);
}

/* benchstat knows nothing of params, so it gets only what is the same work on two variants. */
static bool is_compared(const struct comparison *comparison, const struct compared_variant *variant,
			size_t name)
{
	for (size_t i = 0; i < comparison->pair_count; i++) {
		const struct pair *pair = &comparison->pairs[i];

		if ((variant == pair->base || variant == pair->other) &&
		    !pair->changes[name].reason)
			return true;
	}
	return !comparison->pair_count &&
	       !variant_find(variant, comparison->names.items[name])->conflict;
}

static void print_variants(struct buffer *out, const struct comparison *comparison,
			   json_t *declared_units)
{
	if (machine_notice(comparison))
		print_line(out, "# ", machine_notice(comparison));
	for (size_t i = 0; i < comparison->warnings.count; i++)
		print_line(out, "# ", comparison->warnings.items[i]);
	for (size_t i = 0; i < comparison->variant_count; i++) {
		const struct compared_variant *variant = &comparison->variants[i];

		print_line(out, "\nvariant: ", variant->name);
		for (size_t name = 0; name < comparison->names.count; name++)
			if (is_compared(comparison, variant, name))
				print_series(out,
					     variant_find(variant, comparison->names.items[name]),
					     declared_units);
	}
}

void write_benchstat(struct buffer *out, const struct comparison *comparisons, size_t count)
{
	json_auto_t *declared_units = json_object();

	buffer_add(out, "# Read with: benchstat -col variant FILE\n");
	for (size_t i = 0; i < count; i++)
		print_variants(out, &comparisons[i], declared_units);
}
