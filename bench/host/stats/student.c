#include "host/stats/stats.h"

#include <math.h>
#include <stdbool.h>

#define RIGHT_ANGLE 1.5707963267948966
#define HALVINGS 40U

/* By Welford's update, which gives equal values no variance at all. */
struct moments moments_of(const double *values, size_t count)
{
	struct moments all = {0};

	for (const double *value = values; value < values + count; value++) {
		double step = *value - all.mean;

		if (isnan(step))
			continue;
		all.mean += step / ++all.count;
		all.squares += step * (*value - all.mean);
	}
	return all;
}

/* Abramowitz and Stegun, 26.7.3 and 26.7.4. The angle's tangent is t over the freedom's root. */
static double p_of_angle(double angle, unsigned freedom)
{
	bool odd = freedom % 2;
	double cosine = cos(angle);
	double term = odd ? cosine : 1;
	double sum = 0;

	for (unsigned power = odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return fmax(1 - (odd ? (angle + sin(angle) * sum) / RIGHT_ANGLE : sin(angle) * sum), 0);
}

double student_p(double t, unsigned freedom)
{
	return p_of_angle(atan(fabs(t) / sqrt(freedom)), freedom);
}

double student_critical(double p, unsigned freedom)
{
	double angle = 0;
	double step = RIGHT_ANGLE;

	for (unsigned i = 0; i < HALVINGS; i++) {
		step /= 2;
		if (p_of_angle(angle + step, freedom) > p)
			angle += step;
	}
	return sqrt(freedom) * tan(angle);
}

/* By the normal approximation of the non-central t distribution. */
double student_detectable(double critical, double freedom)
{
	return critical * (1 - 1 / (4 * freedom)) +
	       POWER_DEVIATIONS * sqrt(1 + critical * critical / (2 * freedom));
}
