/* How the configurations of two kernels differ. */
#pragma once

#include "host/compare/variant.h"

struct option_difference {
	const char *name; /* without CONFIG_ */
	const char *base; /* "n" if it is not set */
	const char *other;
	bool matters; /* it is known to bear on speed */
};

/* Those that matter first. None unless both configurations are known. The caller frees them. */
size_t kernel_options_differ(const struct compared_variant *base,
			     const struct compared_variant *other,
			     struct option_difference **differences);
