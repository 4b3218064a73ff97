/* How events are sampled: turns a command's options, and each event's own terms, into attrs. */
#pragma once

#include <time.h>

#include "util/live/event.h"

enum call_graph_mode {
	CALL_GRAPH_NONE,
	CALL_GRAPH_WHOLE, /* plain -g: as CALL_GRAPH_FP, for a stage (stage.h) to improve on */
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_LBR,
};

struct call_graph_options {
	enum call_graph_mode mode;
	uint32_t stack_size; /* of the copy, for CALL_GRAPH_WHOLE and _DWARF; 0 for the default */
	uint16_t max_stack;  /* frames; 0 for the kernel's limit */
};

/* A zeroed struct gives the defaults. */
struct sampling_options {
	uint64_t frequency, period; /* -F and -c; 0 where not given */
	bool strict_frequency;
	struct call_graph_options call_graph;
	bool only_user_chains, only_kernel_chains;
	bool all_user, all_kernel;
	uint64_t branch_types;			      /* PERF_SAMPLE_BRANCH_* */
	uint64_t user_registers, interrupt_registers; /* masks */
	bool has_clock;
	clockid_t clock;

	/* What else each sample holds. */
	bool addresses, physical_addresses, data_source, data_page_size, code_page_size;
	bool raw, cpu, identifier, weight, transaction, running_time;
	bool no_time, with_period, period_given;

	bool data_mappings, switch_events, thread_counts, no_samples, no_buffering, no_kernel_symbols;
	bool no_build_ids; /* in MMAP2 records */
	/* Follow tasks and mappings through an event of their own, which runs while the others are disabled. */
	bool separate_tracking;
};

/* Option callbacks. Those for -g and --call-graph take a struct call_graph_options, -k a struct sampling_options. */
struct error *option_call_graph_default(void *target, const char *value, bool negated);
struct error *option_call_graph(void *target, const char *value, bool negated);
struct error *option_clock(void *target, const char *value, bool negated);
/* These take a uint64_t. */
struct error *option_frequency(void *target, const char *value, bool negated);
struct error *option_branch_types(void *target, const char *value, bool negated);
struct error *option_registers(void *target, const char *value, bool negated);

/* Completes the attrs. Adds the default event to an empty list, and a dummy event for tracking if one is needed. */
struct error *sampling_configure(event_list *events, const struct sampling_options *options) MUST_CHECK;
