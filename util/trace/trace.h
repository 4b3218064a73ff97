/*
 * `perf trace`: which source feeds the listing (util/syscall/listing.h).
 *
 * - System calls alone come straight from the BPF program's ring.
 * - Tracepoints, page faults, stacks, and system calls without BPF are samples. A recorder writes them into a pipe,
 *   and they come out of the pipeline in time order, as a file's do. The BPF program's records, if it runs too,
 *   travel in the same pipe.
 */
#pragma once

#include "util/live/target.h"
#include "util/pipeline/session.h"
#include "util/syscall/listing.h"

enum {
	FAULTS_MAJOR = 1 << 0,
	FAULTS_MINOR = 1 << 1,
};

/* One -e word that names no system call. */
struct trace_event {
	char *text;
	const char *filter; /* or NULL */
};

struct trace_options {
	struct listing_options listing;
	const char *output; /* NULL for standard error */

	bool syscalls;
	string_vector syscall_words; /* none for all */
	VECTOR(struct trace_event) events;
	argument_vector probes;
	unsigned faults;
	const char *call_graph; /* or NULL */
	bool kernel_frames;	/* in the stacks of system calls */
	int max_stack;		/* or 0 */
	bool print_format;	/* show tracepoints as their format does */

	struct target_options target;
	int_vector excluded_pids;
	char **command; /* or NULL */
	bool bpf;
	int string_limit;
	size_t ring_size; /* for each CPU, or 0 */

	struct session_options session; /* with an `input` for -i */
};

void trace_options_deinit(struct trace_options *options);

/* Both return the exit status, which for a command is its own. */
int trace_run(struct trace_options *options);
/* Runs `perf record` through `record`, with the events that -i needs and then the user's arguments. */
int trace_record(int (*record)(int argc, char **argv), int argc, char **argv);
