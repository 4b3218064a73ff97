/* The sink that prints every sample, in time order, with the chosen fields. */
#pragma once

#include "util/pipeline/session.h"
#include "util/script/fields.h"

enum time_origin {
	TIME_AS_RECORDED,
	TIME_SINCE_FIRST,
	TIME_SINCE_PREVIOUS,
};

struct script_options {
	struct field_request fields;
	enum time_origin time_origin;
	bool nanoseconds;
	bool narrow; /* the short comm and cpu columns of ftrace's latency format */
	bool hide_stacks, full_source_paths;
	const char *stack_ends; /* symbols, comma-separated, after which a call chain is cut */
	/* Samples are shown from one of the first event until one of the second. Either may be NULL. */
	const char *switch_on, *switch_off;
	bool show_switching_samples;
	bool shown_records[RECORD_TYPE_COUNT]; /* other records to print among the samples, by type */
};

/* Prints to standard output. An error whose number is ENODATA says that a field was not recorded. */
struct error *script_run(struct session *session, const struct script_options *options) MUST_CHECK;
