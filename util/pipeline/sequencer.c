/*
 * A recorder drains its rings in turn, and then marks the end of a round. So once a round has ended, every record up
 * to the latest time of the round before it has been seen: those can be applied to the machine and handed on.
 */
#include "util/pipeline/sequencer.h"

#include "util/base/parallel.h"
#include "util/base/sort.h"
#include "util/cli/terminal.h"
#include "util/pipeline/aux.h"

enum {
	BATCH_BYTES = 1 << 17,
	FEWEST_IN_BATCH = 128,
	MOST_IN_BATCH = 4096,
	/* Text of this size is still in the CPU's cache when it is written. */
	BATCH_TEXT_BYTES = 1 << 18,
	FEWEST_IN_WORDY_BATCH = 16,
	/* A busy recorder ends a round every few records, which is too few for a job. */
	FEWEST_IN_STORED_ROUND = MOST_IN_BATCH,
	/* Without timestamps the stored order is final, so a round may end anywhere. */
	UNTIMED_ROUND_RECORDS = 1 << 14,
};

/* Records, keyed by their moments. */
typedef VECTOR(struct sort_item) record_queue;

struct batch {
	struct job job;
	struct sequencer *sequencer;
	uint64_t release_position;
	size_t count, text_size;
	struct sort_item records[];
};

struct sequencer {
	struct pipeline *pipeline;
	struct session *session;
	struct recording *recording;
	const struct sink *sink;
	bool ordered, events_share_time_position;

	record_queue pending, changes, scratch;
	size_t settled_count;	 /* how many of `pending` are from before this round */
	uint64_t latest;	 /* the greatest moment so far, */
	uint64_t settled_moment; /* and what it was when this round began */
	uint64_t flushed_moment; /* everything up to this one has been handed on */
	uint64_t round_position;
	uint64_t sample_count, sample_bytes;
	uint64_t text_per_record; /* the most in any recent batch */
	uint64_t lost_records, lost_samples;

	bool saw_kernel_sample;
	struct progress progress;
	struct job last_job;
};

enum sink_order sequencer_order(const struct session *session, const struct sink *sink)
{
	/* Counters are read as running totals, and a deferred chain completes the samples before it. */
	vector_for_each(event, &session->recording->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_READ || (*event)->attr.defer_callchain)
			return SINK_SERIAL;
	return sink->order == SINK_ANY_ORDER && aux_takes_samples(session) ? SINK_TIME_ORDER : sink->order;
}

static void run_batch(struct job *job, struct worker *worker)
{
	struct batch *batch = container_of(job, struct batch, job);
	worker_run_records(worker, batch->records, batch->count);
	batch->text_size = worker->out.size;
}

static void run_last_job(struct job *job, struct worker *worker)
{
	worker_end_records(worker);
}

static void retire_batch(struct job *job)
{
	struct batch *batch = container_of(job, struct batch, job);
	struct sequencer *sequencer = batch->sequencer;
	/* Deep and shallow stacks come in phases, and a batch that is too small costs less than one too large. */
	sequencer->text_per_record = MAX(sequencer->text_per_record * 63 / 64, batch->text_size / MAX(batch->count, 1));
	stream_release(&sequencer->recording->stream, batch->release_position);
	free(batch);
}

static size_t batch_capacity(const struct sequencer *sequencer)
{
	uint64_t mean_size = sequencer->sample_count ? sequencer->sample_bytes / sequencer->sample_count : 1;
	size_t full = MIN(MAX(BATCH_BYTES / mean_size, FEWEST_IN_BATCH), MOST_IN_BATCH);
	size_t by_text = BATCH_TEXT_BYTES / MAX(sequencer->text_per_record, 1);
	return MIN(full, MAX(by_text, FEWEST_IN_WORDY_BATCH));
}

/* Once these records are done with, so is everything before `release_position`. */
static void submit_batches(struct sequencer *sequencer, const struct sort_item *records, size_t count,
			   uint64_t release_position)
{
	size_t done = 0;
	do {
		size_t size = MIN(count - done, batch_capacity(sequencer));
		struct batch *batch = xmalloc(sizeof(*batch) + size * sizeof(*records));
		*batch = (struct batch){
			.job = { run_batch, retire_batch },
			.sequencer = sequencer,
			.release_position = done + size == count ? release_position : 0,
			.count = size,
		};
		if (size)
			memcpy(batch->records, records + done, size * sizeof(*records));
		pipeline_submit(sequencer->pipeline, &batch->job);
		progress_update(&sequencer->progress, sequencer->round_position,
				stream_size(&sequencer->recording->stream));
		done += size;
	} while (done < count && !pipeline_stopped(sequencer->pipeline));
}

/* Sorts the queue, and says how many of its records are no later than the limit. */
static size_t sort_up_to(struct sequencer *sequencer, record_queue *queue, uint64_t limit)
{
	vector_reserve(&sequencer->scratch, queue->count);
	if (sort_merge_runs(queue->items, sequencer->scratch.items, queue->count) != queue->items) {
		record_queue sorted = sequencer->scratch;
		sorted.count = queue->count;
		sequencer->scratch = *queue;
		*queue = sorted;
	}
	return count_at_most(queue->items, queue->count, key, limit);
}

static void drop_front(record_queue *queue, size_t count)
{
	queue->count -= count;
	if (count)
		memmove(queue->items, queue->items + count, queue->count * sizeof(*queue->items));
}

static void apply_changes(struct sequencer *sequencer, uint64_t limit)
{
	size_t count = sort_up_to(sequencer, &sequencer->changes, limit);
	/* A change that comes late could alter answers that workers are getting now, and make them differ by run. */
	if (count && sequencer->changes.items[0].key <= sequencer->flushed_moment)
		pipeline_drain(sequencer->pipeline);
	for (size_t i = 0; i < count; i++)
		machine_apply(sequencer->session->machine, sequencer->changes.items[i].pointer,
			      sequencer->changes.items[i].key);
	drop_front(&sequencer->changes, count);
}

static void start_loading_kernel(const struct sequencer *sequencer)
{
	struct session *session = sequencer->session;
	struct binary *kernel = machine_kernel(session->machine);
	if (kernel && sequencer->sink->needs_symbols && sequencer->saw_kernel_sample)
		prefetcher_request(session->prefetcher, kernel, PREFETCH_SYMBOLS);
}

static void end_round(struct sequencer *sequencer)
{
	uint64_t limit = sequencer->settled_moment;
	apply_changes(sequencer, limit);
	start_loading_kernel(sequencer);
	size_t count =
		sequencer->ordered ? sort_up_to(sequencer, &sequencer->pending, limit) : sequencer->settled_count;
	size_t ordinary = aux_take_samples(sequencer->session, sequencer->pipeline, sequencer->pending.items, count);
	submit_batches(sequencer, sequencer->pending.items, ordinary, sequencer->round_position);
	drop_front(&sequencer->pending, count);
	sequencer->flushed_moment = limit;
	sequencer->settled_moment = sequencer->latest;
	sequencer->settled_count = sequencer->pending.count;
	sequencer->round_position = stream_position(&sequencer->recording->stream);
}

static inline uint64_t moment_of(struct sequencer *sequencer, const struct record_header *record)
{
	const struct recording *recording = sequencer->recording;
	if (unlikely(!recording->timed))
		return ++sequencer->latest;
	const struct event *event = recording->events.items[0];
	if (unlikely(!sequencer->events_share_time_position))
		event = recording_event_of(recording, record);
	uint64_t time = event && record->type < RECORD_FIRST_TOOL_TYPE ? record_word(record, event->time_position) : 0;
	/* A record without a time takes effect as soon as it is read. */
	if (unlikely(!time || time == UINT64_MAX))
		return sequencer->flushed_moment;
	sequencer->latest = MAX(sequencer->latest, time);
	return time;
}

static struct error *note_record(struct sequencer *sequencer, const struct record_header *record, uint64_t moment)
{
	struct session *session = sequencer->session;
	if (record->type == PERF_RECORD_LOST) {
		sequencer->lost_records += ((const struct record_lost *)record)->lost;
	} else if (record->type == PERF_RECORD_LOST_SAMPLES) {
		const struct event *event = recording_event_of(sequencer->recording, record);
		uint64_t lost = ((const struct record_lost_samples *)record)->lost;
		sequencer->lost_samples += lost;
		if (event)
			session->counts[event->index].lost += lost;
	} else if (record->type == RECORD_BUILD_ID) {
		const struct record_build_id *entry = (const void *)record;
		size_t size = record->misc & RECORD_MISC_BUILD_ID_SIZE ? entry->size : BUILD_ID_SIZE;
		struct build_id id = build_id_from(entry->build_id, size);
		machine_add_build_id(session->machine, entry->path, &id, record_cpumode(record));
	} else {
		return aux_record(session, record, moment, sequencer->latest);
	}
	return NULL;
}

static bool round_is_worth_ending(const struct sequencer *sequencer)
{
	const struct stream *stream = &sequencer->recording->stream;
	/* The files of a directory overlap in time, so their rounds promise nothing. */
	if (sequencer->recording->files.count > 1)
		return false;
	/* Someone may be waiting for what a pipe has brought so far. */
	return !stream_size(stream) || sequencer->pending.count >= FEWEST_IN_STORED_ROUND ||
	       stream_position(stream) - sequencer->round_position >= 4 * BATCH_BYTES;
}

static struct error *take_other_record(struct sequencer *sequencer, const struct record_header *record)
{
	sequencer->session->record_counts[record_type_name(record->type) ? record->type : 0]++;
	bool ends_round = record->type == RECORD_FINISHED_ROUND && round_is_worth_ending(sequencer);
	if (ends_round)
		end_round(sequencer);
	struct sort_item item = { moment_of(sequencer, record), .pointer = record };
	if (sequencer->sink->record || record->type == RECORD_CALLCHAIN_DEFERRED) {
		vector_push(&sequencer->pending, item);
		/* Its bytes lie in the round that it ended. */
		if (ends_round) {
			vector_last(&sequencer->pending)->key = MIN(item.key, sequencer->settled_moment);
			sequencer->settled_count++;
		}
	}
	if (!machine_wants(record->type))
		return note_record(sequencer, record, item.key);
	vector_push(&sequencer->changes, item);
	return NULL;
}

static struct error *take_records(struct sequencer *sequencer)
{
	struct recording *recording = sequencer->recording;
	for (const struct record_header *record; (record = recording_next(recording));) {
		if (likely(record->type == PERF_RECORD_SAMPLE)) {
			/* Each header's address depends on the one before, but the next ones are likely of this size.
			 */
			__builtin_prefetch((const char *)record + 16 * (size_t)record->size);
			vector_push(&sequencer->pending,
				    (struct sort_item){ moment_of(sequencer, record), .pointer = record });
			sequencer->saw_kernel_sample |= record_cpumode(record) == PERF_RECORD_MISC_KERNEL;
			sequencer->sample_count++;
			sequencer->sample_bytes += record->size;
			if (likely(recording->timed) ||
			    sequencer->latest - sequencer->settled_moment < UNTIMED_ROUND_RECORDS)
				continue;
			end_round(sequencer);
		} else {
			TRY(take_other_record(sequencer, record));
		}
		if (pipeline_stopped(sequencer->pipeline))
			return NULL;
	}
	sequencer->settled_moment = MOMENT_LAST;
	sequencer->settled_count = sequencer->pending.count;
	end_round(sequencer);
	pipeline_submit(sequencer->pipeline, &sequencer->last_job);
	return aux_finish(sequencer->session, sequencer->pipeline, sequencer->latest);
}

struct error *sequencer_run(struct pipeline *pipeline, struct session *session)
{
	struct recording *recording = session->recording;
	struct sequencer sequencer = {
		.pipeline = pipeline,
		.session = session,
		.recording = recording,
		.sink = pipeline_sink(pipeline),
		.ordered = sequencer_order(session, pipeline_sink(pipeline)) != SINK_ANY_ORDER,
		.events_share_time_position = true,
		.last_job.run = run_last_job,
	};
	vector_for_each(event, &recording->events)
		if (memcmp(&(*event)->time_position, &recording->events.items[0]->time_position,
			   sizeof(struct word_position)))
			sequencer.events_share_time_position = false;
	if (sequencer.sink->show_progress)
		progress_init(&sequencer.progress, "Reading samples");

	struct error *error = take_records(&sequencer);

	pipeline_drain(pipeline);
	progress_deinit(&sequencer.progress);
	session->record_counts[PERF_RECORD_SAMPLE] = sequencer.sample_count;
	/* Recorders report the same losses both ways. */
	session->lost = MAX(sequencer.lost_records, sequencer.lost_samples);
	vector_deinit(&sequencer.pending);
	vector_deinit(&sequencer.changes);
	vector_deinit(&sequencer.scratch);
	return error;
}
