/* A count's unit, and the figure after its #: what it comes to per second, per cycle or per access. */
#pragma once

#include "util/stat/tally.h"

struct ratio {
	double value;
	const char *unit; /* NULL if there is none */
	int decimals;
	bool is_percent;
};

struct ratio ratio_of(const struct tally *tally, const struct slot *slot, size_t index);

/* What a count is shown in, or NULL, and what it is multiplied by for that. */
const char *unit_of(const struct live_event *event);
double scale_of(const struct live_event *event);
