#include "host/report/forest.h"

#include <math.h>

#include "host/report/sections.h"

/* The axis is linear up to about this change and compressed beyond it, so 3% shows beside 300%. */
#define LINEAR_REACH 0.12
#define FARTHEST_RATIO 1000.0
#define LEAST_RATIO 1.06
/* In percent of the width. */
#define EDGE 3.0
#define TICK_DISTANCE 9.5

static double log_ratio(double percent)
{
	return log1p(percent / 100);
}

static void reach(struct axis *axis, double change)
{
	if (!isfinite(change))
		return;
	axis->left = fmin(axis->left, fmax(change, -log(FARTHEST_RATIO)));
	axis->right = fmax(axis->right, fmin(change, log(FARTHEST_RATIO)));
}

static double boot_change(const struct change *change, double value)
{
	return value == change->base->median ? 0 : log(value / change->base->median);
}

struct axis forest_axis(const struct pair *pair, size_t count)
{
	struct axis axis = {-log(LEAST_RATIO), log(LEAST_RATIO)};

	for (const struct change *change = pair->changes; change < pair->changes + count;
	     change++) {
		if (change->reason)
			continue;
		reach(&axis, log_ratio(change->low));
		reach(&axis, log_ratio(change->high));
		for (size_t i = 0; i < change->base->count; i++)
			reach(&axis, boot_change(change, change->base->values[i]));
		for (size_t i = 0; i < change->other->count; i++)
			reach(&axis, boot_change(change, change->other->values[i]));
	}
	return axis;
}

/* In percent of the width. What lies beyond the axis is drawn at its end. */
static double position(const struct axis *axis, double change)
{
	double left = asinh(axis->left / LINEAR_REACH);
	double right = asinh(axis->right / LINEAR_REACH);
	double share = (asinh(change / LINEAR_REACH) - left) / (right - left);

	return EDGE + (100 - 2 * EDGE) * fmin(fmax(share, 0), 1);
}

static void each_tick(FILE *out, const struct axis *axis,
		      void (*print)(FILE *out, double x, double percent))
{
	static const double ticks[2][12] = {
		{1, 2, 5, 10, 25, 50, 100, 200, 400, 900, 9900, 99900},
		{-1, -2, -5, -10, -25, -50, -67, -80, -90, -97, -99, -99.9},
	};

	print(out, position(axis, 0), 0);
	for (size_t way = 0; way < 2; way++) {
		double last = position(axis, 0);

		for (size_t i = 0; i < COUNT_OF(ticks[way]); i++) {
			double change = log_ratio(ticks[way][i]);
			double x = position(axis, change);

			if (change < axis->left || change > axis->right ||
			    fabs(x - last) < TICK_DISTANCE)
				continue;
			print(out, x, ticks[way][i]);
			last = x;
		}
	}
}

static void print_label(FILE *out, double x, double percent)
{
	fprintf(out, "<text x='%.1f%%' y='17'>%s%g%s</text>", x, percent > 0 ? "+" : "", percent,
		percent == 0 ? "" : "%");
}

static void print_line(FILE *out, double x, double percent)
{
	fprintf(out, "<line class='%s' x1='%.1f%%' x2='%.1f%%' y2='100%%'/>",
		percent == 0 ? "zero" : "tick", x, x);
}

void forest_print_scale(FILE *out, const struct axis *axis)
{
	fputs("<svg role='img' aria-label='Change from the base'>", out);
	each_tick(out, axis, print_label);
	fputs("</svg>", out);
}

static void print_span(FILE *out, const struct axis *axis, const char *attributes, double low,
		       double high)
{
	double left = position(axis, log_ratio(fmax(low, -100)));

	fprintf(out, "<rect %s x='%.1f%%' width='%.1f%%'/>", attributes, left,
		position(axis, log_ratio(high)) - left);
}

static void print_boots(FILE *out, const struct axis *axis, const struct change *change,
			const struct series *series, const char *attributes)
{
	for (size_t i = 0; i < series->count; i++)
		fprintf(out, "<circle %s cx='%.1f%%' r='2.6'><title>%s</title></circle>",
			attributes, position(axis, boot_change(change, series->values[i])),
			number_text(series->values[i]).text);
}

void forest_print_change(FILE *out, const struct axis *axis, const struct change *change)
{
	fprintf(out, "<svg role='img' aria-label='Change %s, interval %s'>",
		change_size_text(change).text, interval_text(change).text);
	print_span(out, axis, "class='margin' height='100%'", -change->margin, change->margin);
	each_tick(out, axis, print_line);
	print_boots(out, axis, change, change->base, "class='base' cy='6'");
	print_boots(out, axis, change, change->other, "class='other' cy='22'");
	if (!isnan(change->low))
		print_span(out, axis, "class='interval' y='12.5' height='3'", change->low,
			   change->high);
	fprintf(out,
		"<svg x='%.1f%%' y='14'><path class='estimate' d='M-5 0 0-5 5 0 0 "
		"5z'/></svg></svg>",
		position(axis, log_ratio(change->percent)));
}
