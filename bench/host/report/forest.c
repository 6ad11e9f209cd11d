/* The drawing of one change in the HTML report: its interval, and every boot as a dot. */
#include <math.h>

#include "host/report/sections.h"

/* The axis is linear up to about this change and compressed beyond it, so 3% shows beside 300%. */
#define LINEAR_REACH 0.12
#define FARTHEST_RATIO 1000.0
#define LEAST_RATIO 1.06
/* In percent of the width. */
#define EDGE 3.0
#define TICK_DISTANCE 13.0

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

struct axis forest_axis(const struct grid *grid)
{
	struct axis axis = {-log(LEAST_RATIO), log(LEAST_RATIO)};

	for (const struct row *row = grid->rows; row < grid->rows + grid->count; row++) {
		const struct change *change = row->change;

		if (!change)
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

static void each_tick(struct buffer *out, const struct axis *axis,
		      void (*draw)(struct buffer *out, double x, double percent))
{
	static const double ticks[2][12] = {
		{1, 2, 5, 10, 25, 50, 100, 200, 400, 900, 9900, 99900},
		{-1, -2, -5, -10, -25, -50, -67, -80, -90, -96, -99, -99.9},
	};

	draw(out, position(axis, 0), 0);
	for (size_t way = 0; way < 2; way++) {
		double last = position(axis, 0);

		for (size_t i = 0; i < COUNT_OF(ticks[way]); i++) {
			double change = log_ratio(ticks[way][i]);
			double x = position(axis, change);

			if (change < axis->left || change > axis->right ||
			    fabs(x - last) < TICK_DISTANCE)
				continue;
			draw(out, x, ticks[way][i]);
			last = x;
		}
	}
}

static void draw_label(struct buffer *out, double x, double percent)
{
	const char *label = percent >= 100   ? phrase("%.0fx", 1 + percent / 100)
			    : percent <= -50 ? phrase("1/%.0f", 100 / (100 + percent))
			    : percent != 0   ? phrase("%+g%%", percent)
					     : "0";

	buffer_printf(out, "<text x='%.1f%%' y='17'>%s</text>", x, label);
}

static void draw_line(struct buffer *out, double x, double percent)
{
	buffer_printf(out, "<line class='%s' x1='%.1f%%' x2='%.1f%%' y2='100%%'/>",
		      percent == 0 ? "zero" : "tick", x, x);
}

void forest_draw_scale(struct buffer *out, const struct axis *axis)
{
	buffer_add(out, "<svg role='img' aria-label='Change from the base'>");
	each_tick(out, axis, draw_label);
	buffer_add(out, "</svg>");
}

static void draw_span(struct buffer *out, const struct axis *axis, const char *attributes,
		      double low, double high)
{
	double left = position(axis, log_ratio(fmax(low, -100)));

	buffer_printf(out, "<rect %s x='%.1f%%' width='%.1f%%'/>", attributes, left,
		      position(axis, log_ratio(high)) - left);
}

static void draw_boots(struct buffer *out, const struct axis *axis, const struct change *change,
		       const struct series *series, const char *attributes)
{
	for (size_t i = 0; i < series->count; i++)
		buffer_printf(out, "<circle %s cx='%.1f%%' r='2.6'><title>%s</title></circle>",
			      attributes, position(axis, boot_change(change, series->values[i])),
			      number_text(series->values[i], 4));
}

void forest_draw_change(struct buffer *out, const struct axis *axis, const struct change *change)
{
	buffer_printf(out, "<svg role='img' aria-label='Change %s, interval %s'>",
		      change_text(change), interval_text(change));
	draw_span(out, axis, "class='margin' height='100%'", -change->margin, change->margin);
	each_tick(out, axis, draw_line);
	draw_boots(out, axis, change, change->base, "class='base' cy='6'");
	draw_boots(out, axis, change, change->other, "class='other' cy='22'");
	if (!isnan(change->low))
		draw_span(out, axis, "class='interval' y='12.5' height='3'", change->low,
			  change->high);
	buffer_printf(out,
		      "<svg x='%.1f%%' y='14'><path class='estimate' d='M-5 0 0-5 5 0 0 "
		      "5z'/></svg></svg>",
		      position(axis, log_ratio(change->percent)));
}
