/*
 * Records events into perf.data or a pipe:
 *
 *	kernel rings -> inventory (build ids, copies of binaries) -> stage (stage.h) -> writer
 *
 * recorder_open() does all that can be refused, so that a caller learns of it before it starts a thread or takes the
 * screen. recorder_run() may then be called from any one thread.
 */
#pragma once

#include "util/live/control.h"
#include "util/live/sampling.h"
#include "util/live/stage.h"
#include "util/live/workload.h"

enum {
	MOST_STAGES = 4
};

/* A zeroed struct with an output records the whole system with the defaults. */
struct recorder_options {
	/* recorder_open() takes these three over, even if it fails. */
	event_list events;
	struct control control;
	struct record_stage *stages[MOST_STAGES]; /* any may be NULL */

	struct sampling_options sampling;
	struct target_options target;
	struct workload *workload; /* prepared, or NULL; the recorder starts it and the caller ends it */
	size_t ring_size;	   /* or 0 */

	const char *output;		 /* a path, or "-" */
	int output_fd;			 /* if above 0: taken over, gets the pipe format, and is called `output` */
	const char *const *command_line; /* for the header, or NULL */
	int compression;		 /* zstd's level, or 0 */
	uint64_t size_limit;		 /* stop at this many bytes, or 0 */
	int round_milliseconds;		 /* how often a reader gets a round; 0 for 100 */

	bool no_build_ids, no_cache, all_build_ids;
	bool no_earlier_threads, no_earlier_mappings;
	int stop_fd; /* if above 0, stop once it is readable; it is not read */
};

struct recorder_totals {
	uint64_t samples, lost;
	bool reached_size_limit;
	struct writer_totals written;
};

struct recorder;

struct error *recorder_open(struct recorder_options *options, struct recorder **recorder) MUST_CHECK;
/*
 * Starts the workload and records until it or the target ends, the recorder is stopped, or the reader of the pipe
 * goes away (for which SIGPIPE must be blocked). The output is closed on return.
 */
struct error *recorder_run(struct recorder *recorder) MUST_CHECK;
/* From any thread, or a signal handler. */
void recorder_stop(struct recorder *recorder);
void recorder_free(struct recorder *recorder);
DEFINE_AUTO(recorder_free, struct recorder *)

const struct recorder_parts *recorder_parts(const struct recorder *recorder);
/* Complete once recorder_run() has returned. */
const struct recorder_totals *recorder_totals(const struct recorder *recorder);
