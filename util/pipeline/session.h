/* A recording, with everything that is needed to make sense of its samples. */
#pragma once

#include "util/hwtrace/itrace.h"
#include "util/pipeline/archive.h"
#include "util/pipeline/filter.h"
#include "util/pipeline/health.h"
#include "util/pipeline/prefetch.h"
#include "util/tracepoint/formats.h"
#include "util/unwind/unwind.h"

struct session_options {
	const char *input; /* NULL: standard input if that is a pipe, else perf.data */
	int input_fd;	   /* if above 0, read this instead, and call it `input` */
	struct binary_search_options search;
	struct filter_options filter;
	struct itrace_options itrace;
	bool inlines;  /* for the sinks: whether to show inlined functions */
	int max_stack; /* frames to keep of each stack, before inlines; 0 keeps all */
	enum unwind_style unwind_style;
	bool leaf_callers; /* whether to put back the callers that frame-pointer chains skip */
};

#define SESSION_DEFAULTS                                                                                               \
	{                                                                                                              \
		.search.demangle = true, .inlines = true, .leaf_callers = true                                         \
	}

/*
 * The options that every reading command shares: -i, -f, -v, --symfs, -k, --inline, --max-stack and the like, and
 * the filters (-c, -d, -S, -C, --pid, --tid, --time). Put OPT_INCLUDE(table.specs) last in a table, so that the
 * command's own letters and names win.
 */
struct session_option_table {
	struct option_spec specs[48];
};

struct session_option_table session_option_table(struct session_options *options);

/* What was seen of one event, whatever the filters. */
struct event_counts {
	uint64_t samples, lost;
};

struct session {
	struct session_options options;
	struct unpacked_archive archive;
	struct recording *recording;
	struct binaries *binaries;
	struct machine *machine;
	struct sites *sites;
	struct prefetcher *prefetcher;
	struct tracepoint_formats *formats;
	struct filter filter;
	size_t recorded_event_count; /* the events after these are made up from a hardware trace */
	struct aux *aux;	     /* NULL unless a hardware trace is decoded */

	/* Complete once the pipeline has run. */
	struct event_counts *counts; /* by event index */
	uint64_t lost;		     /* samples and other records that the kernel dropped */
	struct health health;
	uint64_t damaged_samples;
	uint64_t record_counts[RECORD_TYPE_COUNT]; /* by type, with the unknown ones under 0 */
};

struct error *session_open(const struct session_options *options, struct session **result) MUST_CHECK;
void session_close(struct session *session);
DEFINE_AUTO(session_close, struct session *)

/* The architecture that was recorded, or NULL if it has no descriptor. A recording that does not say is the host's. */
static inline const struct arch *session_arch(const struct session *session)
{
	return session->recording->arch ? arch_by_name(session->recording->arch) : arch_host();
}
