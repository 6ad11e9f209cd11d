/* Student's t distribution. `freedom` is at least 1. */
#pragma once

/* Four times in five, a normal variable lies below its mean plus this many deviations. */
#define POWER_DEVIATIONS 0.8416

/* The chance of a t this far from 0, either way. */
double student_p(double t, unsigned freedom);
/* The t whose chance is `p`. */
double student_critical(double p, unsigned freedom);
/* The true difference, in standard errors, whose t passes `critical` four times in five. */
double student_detectable(double critical, double freedom);
