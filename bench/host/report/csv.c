/* RFC 4180, one row for each metric and variant. */
#include <math.h>
#include <string.h>

#include "host/report/formats.h"
#include "lib/base/unicode.h"

/* A spreadsheet runs text that starts like a formula, unless an apostrophe comes first. */
static void print_text(FILE *out, const char *text, const char *end)
{
	AUTO_FREE char *clean = utf8_printable(text);
	char first = clean[strspn(clean, " ")];
	const char *quote = strpbrk(clean, ",;\"") ? "\"" : "";

	fputs(quote, out);
	if (first && strchr("=+-@", first))
		fputc('\'', out);
	for (const char *at = clean; *at; at++) {
		fputc(*at, out);
		/* Where semicolons separate the cells, one could start here. */
		if (*at == ';' && at[1] && strchr("=+-@", at[1]))
			fputc('\'', out);
		if (*at == '"')
			fputc('"', out);
	}
	fprintf(out, "%s%s", quote, end);
}

static void print_number(FILE *out, double value)
{
	if (isfinite(value))
		fprintf(out, "%.10g", value);
	fputc(',', out);
}

static void print_row(FILE *out, const struct comparison *comparison, const struct pair *pair,
		      const struct change *change)
{
	static const struct series absent = {.median = NAN};
	const struct series *base = change->base ? change->base : &absent;
	const struct series *other = change->other ? change->other : &absent;
	const struct series *known = change->base ? change->base : change->other;
	double numbers[] = {change->percent,	 change->low,	      change->high, change->p,
			    change->margin,	 change->detectable,  base->median, other->median,
			    (double)base->count, (double)other->count};

	print_text(out, change->name, ",");
	print_text(out, pair->base->name, ",");
	print_text(out, pair->other->name, ",");
	print_text(out, verdict_name(change->verdict), ",");
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		print_number(out, numbers[i]);
	print_text(out, known ? known->unit : "", ",");
	print_text(out, known ? better_name(known->better) : "", ",");
	print_text(out, pair->interleaved ? "false" : "true", ",");
	print_text(out, comparison->emulated ? "true" : "false", ",");
	print_text(out, change->reason ? change->reason : "", "\n");
}

void report_csv(const struct comparison *comparison, FILE *out)
{
	fputs("name,base,variant,verdict,change_percent,interval_low_percent,interval_high_percent,"
	      "p_adjusted,margin_percent,detectable_percent,base_median,variant_median,base_boots,"
	      "variant_boots,unit,better,confounded,emulated,reason\n",
	      out);
	for (size_t i = 0; i < comparison->pair_count; i++)
		for (size_t name = 0; name < comparison->names.count; name++)
			print_row(out, comparison, &comparison->pairs[i],
				  &comparison->pairs[i].changes[name]);
}
