/* The sink for formats that keep time: every sample, with its stack stored once. */
#pragma once

#include "util/export/selection.h"

struct timed_sample {
	uint64_t moment, period;
	const char *comm;
	uint32_t stack;
	uint32_t event;
	int32_t pid, tid;
};

struct timeline {
	const struct event *event;
	VECTOR(struct timed_sample) samples; /* of that event, in time order */
	VECTOR(struct site_stack) stacks;    /* by id; equal ones can have several ids */
	struct arena arena;
};

/* Runs the pipeline, and looks up the sites. Fails if there are no samples. */
struct error *timeline_read(struct timeline *timeline, struct session *session, const struct export_options *options)
	MUST_CHECK;
void timeline_deinit(struct timeline *timeline);
