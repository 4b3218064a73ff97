/* The figure after a count's #: what it comes to per second, per cycle or per access. */
#pragma once

#include "util/stat/tally.h"

struct ratio {
	double value;
	const char *unit; /* NULL if there is none */
	int decimals;
	bool is_percent;
};

struct ratio ratio_of(const struct tally *tally, const struct slot *slot, size_t index);
/* Whether the event counts nanoseconds of CPU time, which are shown as milliseconds. */
bool is_clock(const struct live_event *event);
