/*
 * Records that wait for a worker, kept as *runs*: neighbours in memory whose moments rise. The sequencer handles only
 * runs, and leaves it to the workers to list their records and merge them. Private to the pipeline.
 */
#pragma once

#include "util/base/sort.h"
#include "util/data/recording.h"

enum {
	LONGEST_RUN = 64
};

struct run {
	const struct record_header *first;
	uint64_t first_moment, last_moment;
	uint64_t from; /* its records before this moment have been handed on */
	size_t count;
};

typedef VECTOR(struct run) run_vector;
/* Records, keyed by their moments. */
typedef VECTOR(struct sort_item) record_vector;

/* A zeroed queue is empty. */
struct run_queue {
	run_vector runs;
	const void *next_in_run; /* where a record must lie to join the last run */
};

/* A record whose moment is not its own time, or the one after its neighbour's, can only start a run. */
ALWAYS_INLINE void run_queue_add(struct run_queue *queue, const struct record_header *record, uint64_t moment,
				 bool may_join)
{
	struct run *last = record == queue->next_in_run ? vector_last(&queue->runs) : NULL;
	if (likely(last && may_join && moment >= last->last_moment && last->count < LONGEST_RUN)) {
		last->last_moment = moment;
		last->count++;
	} else {
		vector_push(&queue->runs, (struct run){ record, moment, moment, moment, 1 });
	}
	queue->next_in_run = (const uint8_t *)record + record->size;
}

struct run_growth {
	size_t count, bytes;
	uint64_t last_moment;
	bool has_kernel_sample;
};

/* Moves into the last run the samples that follow it in the window, as far as they can join it. */
struct run_growth run_queue_extend(struct run_queue *queue, struct window *window, size_t time_offset);

/* The records of these runs up to and including the moment `last`. The runs are in the stored order. */
struct run_slice {
	const struct run *runs;
	size_t count;
	uint64_t last;
};

typedef void slice_taker(void *context, struct run_slice slice);

/* Removes the first `count` runs, and gives them out in slices of about `*size` records, which `take` may change. */
void run_queue_take_front(struct run_queue *queue, size_t count, const size_t *size, slice_taker *take, void *context);
/* Removes the records up to the moment `limit`, and gives them out in slices that follow each other in time. */
void run_queue_take_until(struct run_queue *queue, uint64_t limit, const size_t *size, slice_taker *take,
			  void *context);

/* Where a recording's records keep their time. */
struct record_clock {
	const struct recording *recording;
	bool varies_by_event;
	struct word_position position;
};

struct record_clock record_clock_of(const struct recording *recording);

/* 0 for a record without a time. */
static inline uint64_t record_clock_read(const struct record_clock *clock, const struct record_header *record)
{
	if (likely(!clock->varies_by_event))
		return record_word(record, clock->position);
	const struct event *event = recording_event_of(clock->recording, record);
	return event ? record_word(record, event->time_position) : 0;
}

/* Replaces the contents of `records` with the slice's. */
void run_slice_list(struct run_slice slice, const struct record_clock *clock, record_vector *records);
/* Puts records in order of moment, and keeps the order of those with equal ones. */
void record_vector_sort(record_vector *records, record_vector *scratch);
