/* Summaries of a few values. `count` is at least 1. */
#pragma once

#include <stddef.h>

void numbers_sort(double *values, size_t count);
/* Interpolates between ranks, and leaves the values in their order. */
double numbers_quantile(const double *values, size_t count, double fraction);
double numbers_median(const double *values, size_t count);
/* The interquartile range as a fraction of the median; 0 if the median is 0. */
double numbers_spread(const double *values, size_t count);
