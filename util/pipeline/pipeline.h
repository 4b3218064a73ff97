/*
 * The one path from a recording to any result:
 *
 *	recording -> sequencer -> workers -> sink
 *
 * The sequencer runs in the calling thread. It reads only each record's type, size and time, keeps the machine up to
 * date and cuts batches. Workers decode and filter the samples, and call the sink.
 */
#pragma once

#include "util/pipeline/worker.h"

enum sink_order {
	SINK_ANY_ORDER,	 /* for sums */
	SINK_TIME_ORDER, /* each worker gets runs of consecutive samples, and their text comes out in time order */
	SINK_SERIAL,	 /* one worker, in the calling thread, gets every sample in time order */
};

struct sink {
	enum sink_order order;
	void *context;
	/* Makes the state of one worker, in that worker's thread. If NULL, `context` is the state. */
	void *(*start)(void *context, struct worker *worker);
	/* If NULL, samples are only counted. */
	void (*sample)(void *state, struct worker *worker, const struct sample *sample);

	/* All that follows is optional. */

	/* A sample that a thread, dso or symbol filter held back. */
	void (*excluded)(void *state, struct worker *worker, const struct sample *sample);
	/* Any other record, with its thread, time and CPU, as far as it has them, in `id`. */
	void (*record)(void *state, struct worker *worker, const struct record_header *record, const struct sample *id);
	/* After the last sample, for each state in turn, in the calling thread. */
	void (*finish)(void *context, void *state);
	/* Takes the workers' text in order, in one thread at a time, and empties `text`. If NULL, it is printed. */
	void (*write)(void *context, struct outbuf *text);

	enum mapping_need mappings;
	bool needs_symbols; /* start reading the kernel's symbols at the first sample that will want them */
	bool needs_lines;   /* the same for each binary's source lines */
	bool show_progress;
};

/* Reads the recording to its end. A session runs once. */
struct error *pipeline_run(struct session *session, const struct sink *sink) MUST_CHECK;
/* Ends the run early, from a sink. Samples that are already under way may still arrive. */
void pipeline_stop(struct pipeline *pipeline);
/* Prints, on stderr, whatever limits the trust that the results deserve. Call it after printing them. */
void pipeline_advise(struct session *session);

/* A unit of work. Jobs start in the order submitted, and their text comes out in that order. */
struct job {
	void (*run)(struct job *job, struct worker *worker);
	void (*retire)(struct job *job); /* in the sequencer's thread, in order, after the text is out; may free it */
	uint64_t number;
};

/* From the sequencer's thread. When enough jobs are under way, it runs some itself. */
void pipeline_submit(struct pipeline *pipeline, struct job *job);
/* Returns once every job is retired. */
void pipeline_drain(struct pipeline *pipeline);
/* From a job with much text: waits for the job's turn, and writes out what it has so far. */
void pipeline_flush_text(struct worker *worker);
const struct sink *pipeline_sink(const struct pipeline *pipeline);
bool pipeline_stopped(const struct pipeline *pipeline);
