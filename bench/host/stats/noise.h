/* Boots of sides with unequal noise cannot stand in for each other, as relabelling assumes. */
#pragma once

#include "host/stats/permutation.h"

/*
 * Follows permutation_test(). If one side is the noisier, raises each p and detectable difference
 * to what Welch's test gives with Holm's correction. Returns how many times as widely the other
 * side typically scatters as the base, or 1 if the boots show no difference.
 */
double noise_allow_for(struct tested_metric *metrics, size_t count, size_t base_boots,
		       size_t other_boots, double level);
