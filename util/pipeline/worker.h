/* What a sink sees of the thread that calls it: the current sample's event and thread, and cached look-ups. */
#pragma once

#include "util/base/outbuf.h"
#include "util/pipeline/session.h"

struct frame {
	uint64_t address; /* in the process */
	struct site *site;
};

/* Innermost first, without inlined functions. Empty for a sample that has no call chain. */
struct stack {
	const struct frame *frames;
	uint32_t count;
};

struct worker {
	struct session *session;
	const struct event *event;	    /* NULL for a record that belongs to none */
	const struct thread *thread;	    /* as it was at the sample */
	const struct record_header *record; /* NULL for a sample that a job made */
	uint64_t moment;
	struct outbuf out; /* a sink's text; the pipeline writes it in order */

	/* The rest is the pipeline's. */
	struct pipeline *pipeline;
	void *sink_state;
	struct job *job;
	struct worker_caches *caches;
	struct stack_builder *stack_builder;
	bool gave_stack;
	struct health health;
};

/* The site of an address in the current thread, in the space that the cpumode names. */
struct site *worker_site(struct worker *worker, uint64_t address, uint8_t cpumode, bool is_return);
/* The same for an address of unknown space, such as a branch's target. */
struct site *worker_site_anywhere(struct worker *worker, uint64_t address);
/* The same, but all of a heap or stack has one site, whose offset means nothing. */
struct site *worker_data_site(struct worker *worker, uint64_t address);

static inline struct site *worker_sample_site(struct worker *worker, const struct sample *sample)
{
	return worker_site(worker, sample->ip, sample->cpumode, false);
}

/* The sample's call chain, unwound if need be. Valid until the next call. */
struct stack worker_stack(struct worker *worker, const struct sample *sample);

/* Filters a sample and hands it to the sink. For jobs that make samples of their own. */
void worker_deliver(struct worker *worker, const struct event *event, const struct sample *sample, uint64_t moment);

/* For a serial sink that has replaced the session's machine and sites: drops all that points into the old ones. */
void worker_forget(struct worker *worker);

/* For the pipeline. */
void worker_init(struct worker *worker, struct pipeline *pipeline, struct session *session);
void worker_deinit(struct worker *worker);
/* Decodes the records and hands them to the sink, and says how many there were. */
struct run_slice;
size_t worker_run_slice(struct worker *worker, struct run_slice slice, bool in_order);
/* Hands over the samples that were still waiting for later records. */
void worker_end_records(struct worker *worker);
