/* A trace of running programs. */
#pragma once

#include "util/live/workload.h"
#include "util/syscall/collector.h"
#include "util/trace/samples.h"

/* The longest that a record waits before it is read. */
#define POLL_MILLISECONDS 20

struct live_trace {
	struct trace_options *options;
	struct listing *listing;
	struct sample_source *source;
	struct workload workload;
	struct target target;
	struct collector *collector; /* NULL without BPF */
	int signal_fd;
};

/* Gives the command's exit status in `status`. */
struct error *trace_live(struct trace_options *options, struct sample_source *source, int *status) MUST_CHECK;

/* The run, for when there are samples to take. */
struct error *live_trace_samples(struct live_trace *trace) MUST_CHECK;
