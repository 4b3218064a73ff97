/*
 * A recorder drains its rings in turn, and then marks the end of a round. So once a round has ended, every record up
 * to the latest time of the round before it has been seen: those can be applied to the machine and handed on.
 */
#include "util/pipeline/sequencer.h"

#include "util/cli/terminal.h"
#include "util/pipeline/aux.h"
#include "util/pipeline/runs.h"

enum {
	BATCH_BYTES = 1 << 17,
	FEWEST_IN_BATCH = 128,
	MOST_IN_BATCH = 4096,
	CHANGES_AT_A_TIME = 1024,
	/* Text of this size is still in the CPU's cache when it is written. */
	BATCH_TEXT_BYTES = 1 << 18,
	/* Rounds are gathered until they hold this much. Without timestamps, one may also end anywhere. */
	WORTHWHILE_BYTES = 1 << 20,
	/* Large rings make large rounds, of which two must wait. Their pages need not stay mapped meanwhile. */
	SAMPLES_BETWEEN_SHEDS = 1 << 15,
	MOST_MAPPED_BYTES = 8 << 20,
};

struct batch {
	struct job job;
	struct sequencer *sequencer;
	bool ordered;
	size_t record_count, text_per_record;
	uint64_t last_moment;
	uint64_t release_position; /* once this batch is done with, so is everything before that */
	size_t count;
	struct run runs[];
};

/* How things stood at the end of a round. */
struct round_end {
	uint64_t moment; /* the greatest so far */
	uint64_t position;
	size_t pending_count;
};

struct sequencer {
	struct pipeline *pipeline;
	struct session *session;
	struct recording *recording;
	const struct sink *sink;
	struct record_clock clock;
	bool ordered;
	bool only_counts; /* samples go to no worker */
	enum mapping_need mappings;

	struct run_queue pending;
	record_vector changes, listed, scratch;
	size_t applied;	      /* of the changes, during a flush */
	struct batch *newest; /* not yet submitted */
	uint64_t latest;      /* the greatest moment so far */
	struct round_end last_round;
	uint64_t flushed_moment;  /* everything up to this one has been handed on, */
	uint64_t unflushed_bytes; /* and this much has been read since */
	size_t text_per_record;	  /* the most in any recent batch */
	size_t batch_size;
	uint64_t sample_count, sample_bytes;
	size_t touched_since_shed;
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
	batch->record_count = worker_run_slice(
		worker, (struct run_slice){ batch->runs, batch->count, batch->last_moment }, batch->ordered);
	batch->text_per_record = worker->out.size / MAX(batch->record_count, 1);
}

static void run_last_job(struct job *job, struct worker *worker)
{
	worker_end_records(worker);
}

static void choose_batch_size(struct sequencer *sequencer)
{
	uint64_t mean_size = sequencer->sample_count ? sequencer->sample_bytes / sequencer->sample_count : 1;
	size_t by_input = MIN(MAX(BATCH_BYTES / mean_size, FEWEST_IN_BATCH), MOST_IN_BATCH);
	sequencer->batch_size = MIN(by_input, 1 + BATCH_TEXT_BYTES / MAX(sequencer->text_per_record, 1));
}

static inline void note_touched(struct sequencer *sequencer, size_t count)
{
	sequencer->touched_since_shed += count;
	if (likely(sequencer->touched_since_shed < SAMPLES_BETWEEN_SHEDS))
		return;
	sequencer->touched_since_shed = 0;
	stream_shed(&sequencer->recording->stream, MOST_MAPPED_BYTES);
}

static void retire_batch(struct job *job)
{
	struct batch *batch = container_of(job, struct batch, job);
	struct sequencer *sequencer = batch->sequencer;
	/* Deep and shallow stacks come in phases, and a batch that is too small costs less than one too large. */
	sequencer->text_per_record = MAX(sequencer->text_per_record * 63 / 64, batch->text_per_record);
	choose_batch_size(sequencer);
	stream_release(&sequencer->recording->stream, batch->release_position);
	note_touched(sequencer, batch->record_count);
	free(batch);
}

/* Brings the machine up to the moment, as far as that is settled. */
static void apply_changes(struct sequencer *sequencer, uint64_t moment)
{
	struct session *session = sequencer->session;
	const record_vector *changes = &sequencer->changes;
	size_t due = count_at_most(changes->items, changes->count, key, MIN(moment, sequencer->flushed_moment));
	/* In pieces, since workers wait for the machine meanwhile. */
	for (size_t count; sequencer->applied < due; sequencer->applied += count) {
		count = MIN(due - sequencer->applied, CHANGES_AT_A_TIME);
		machine_apply(session->machine, changes->items + sequencer->applied, count, sequencer->mappings);
	}
	bool names_kernel = sequencer->sink->needs_symbols && sequencer->saw_kernel_sample;
	struct binary *kernel = names_kernel ? machine_kernel(session->machine) : NULL;
	if (kernel)
		prefetcher_request(session->prefetcher, kernel, PREFETCH_SYMBOLS);
}

static void drop_applied(struct sequencer *sequencer)
{
	record_vector *changes = &sequencer->changes;
	changes->count -= sequencer->applied;
	if (changes->count)
		memmove(changes->items, changes->items + sequencer->applied, changes->count * sizeof(*changes->items));
	sequencer->applied = 0;
}

static uint64_t last_moment_of(const struct batch *batch)
{
	uint64_t last = 0;
	for (size_t i = 0; i < batch->count; i++)
		last = MAX(last, batch->runs[i].last_moment);
	return MIN(last, batch->last_moment);
}

static void submit_newest(struct sequencer *sequencer)
{
	if (sequencer->newest) {
		apply_changes(sequencer, last_moment_of(sequencer->newest));
		pipeline_submit(sequencer->pipeline, &take_pointer(sequencer->newest)->job);
	}
	progress_update(&sequencer->progress, sequencer->last_round.position,
			stream_size(&sequencer->recording->stream));
}

static void add_batch(void *context, struct run_slice slice)
{
	struct sequencer *sequencer = context;
	if (sequencer->only_counts && slice.count)
		return;
	submit_newest(sequencer);
	struct batch *batch = sequencer->newest = xmalloc(sizeof(*batch) + slice.count * sizeof(*slice.runs));
	*batch = (struct batch){
		.job = { run_batch, retire_batch },
		.sequencer = sequencer,
		.ordered = sequencer->ordered,
		.last_moment = slice.last,
		.count = slice.count,
	};
	if (slice.count)
		memcpy(batch->runs, slice.runs, slice.count * sizeof(*slice.runs));
}

/* Some samples are a branch trace, which is followed in this thread. The rest go on as usual. */
static void add_batch_without_trace(void *context, struct run_slice slice)
{
	struct sequencer *sequencer = context;
	record_vector *records = &sequencer->listed;
	submit_newest(sequencer);
	run_slice_list(slice, &sequencer->clock, records);
	record_vector_sort(records, &sequencer->scratch);
	records->count = aux_take_samples(sequencer->session, sequencer->pipeline, records->items, records->count);
	auto_vector run_vector rest = { 0 };
	vector_for_each(record, records)
		vector_push(&rest, (struct run){ record->pointer, record->key, record->key, record->key, 1 });
	add_batch(sequencer, (struct run_slice){ rest.items, rest.count, slice.last });
}

static void submit_batches(struct sequencer *sequencer, const struct round_end *settled)
{
	choose_batch_size(sequencer);
	const size_t *size = &sequencer->batch_size;
	slice_taker *take = aux_takes_samples(sequencer->session) ? add_batch_without_trace : add_batch;
	if (sequencer->ordered)
		run_queue_take_until(&sequencer->pending, settled->moment, size, take, sequencer);
	else
		run_queue_take_front(&sequencer->pending, settled->pending_count, size, take, sequencer);
	if (!sequencer->newest)
		add_batch(sequencer, (struct run_slice){ 0 });
	sequencer->newest->release_position = settled->position;
	submit_newest(sequencer);
}

static void flush(struct sequencer *sequencer, const struct round_end *settled)
{
	record_vector *changes = &sequencer->changes;
	record_vector_sort(changes, &sequencer->scratch);
	/* A change that comes late could alter answers that workers are getting now, and make them differ by run. */
	if (changes->count && changes->items[0].key <= sequencer->flushed_moment)
		pipeline_drain(sequencer->pipeline);
	/* Otherwise each batch has its changes applied as it goes out, while the workers are busy with those before. */
	sequencer->flushed_moment = settled->moment;
	apply_changes(sequencer, sequencer->session->aux ? settled->moment : 0);
	submit_batches(sequencer, settled);
	apply_changes(sequencer, settled->moment);
	drop_applied(sequencer);
	sequencer->unflushed_bytes = 0;
}

static void end_round(struct sequencer *sequencer)
{
	const struct stream *stream = &sequencer->recording->stream;
	/* Without timestamps the stored order is final, so nothing need wait for the next round. */
	struct round_end now = { sequencer->latest, stream_position(stream), sequencer->pending.runs.count };
	if (sequencer->unflushed_bytes >= WORTHWHILE_BYTES || stream_may_block(stream))
		flush(sequencer, sequencer->recording->timed ? &sequencer->last_round : &now);
	now.pending_count = sequencer->pending.runs.count;
	sequencer->last_round = now;
	sequencer->pending.next_in_run = NULL;
}

/* Gives the record its moment, and with `queue` leaves it for the workers. */
ALWAYS_INLINE uint64_t take_in(struct sequencer *sequencer, const struct record_header *record, bool queue)
{
	uint64_t moment = sequencer->latest + 1;
	if (likely(sequencer->recording->timed))
		moment = record->type < RECORD_FIRST_TOOL_TYPE ? record_clock_read(&sequencer->clock, record) : 0;
	/* A record without a time takes effect as soon as all before it is settled. */
	bool has_own = moment && moment < MOMENT_LAST;
	if (likely(has_own))
		sequencer->latest = MAX(sequencer->latest, moment);
	else
		moment = sequencer->last_round.moment;
	if (queue)
		run_queue_add(&sequencer->pending, record, moment, has_own);
	sequencer->unflushed_bytes += record->size;
	return moment;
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

static struct error *take_other_record(struct sequencer *sequencer, const struct record_header *record)
{
	sequencer->session->record_counts[record_type_name(record->type) ? record->type : 0]++;
	uint64_t moment =
		take_in(sequencer, record, sequencer->sink->record || record->type == RECORD_CALLCHAIN_DEFERRED);
	sequencer->unflushed_bytes += record_payload_size(record);
	/* The files of a directory overlap in time, so their rounds promise nothing. */
	if (record->type == RECORD_FINISHED_ROUND && sequencer->recording->files.count <= 1)
		end_round(sequencer);
	if (!machine_wants(record->type))
		return note_record(sequencer, record, moment);
	if (sequencer->mappings != MAPPINGS_NONE ||
	    (record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2))
		vector_push(&sequencer->changes, (struct sort_item){ moment, .pointer = record });
	return NULL;
}

/* The kernel's symbols take longest to come. Its mapping has no time, so that is settled before any round is. */
static void note_kernel_sample(struct sequencer *sequencer)
{
	sequencer->saw_kernel_sample = true;
	/* In a pipe, build ids may follow the mappings that they are for. */
	if (!sequencer->recording->timed || sequencer->recording->is_pipe || sequencer->flushed_moment)
		return;
	record_vector_sort(&sequencer->changes, &sequencer->scratch);
	pipeline_drain(sequencer->pipeline);
	apply_changes(sequencer, 0);
	drop_applied(sequencer);
}

/* Takes the sample, and those after it that make one run with it. */
static inline void take_samples(struct sequencer *sequencer, const struct record_header *first)
{
	struct recording *recording = sequencer->recording;
	record_prefetch_ahead(first);
	take_in(sequencer, first, true);
	struct run_growth more = { 0 };
	if (likely(recording->timed && !sequencer->clock.varies_by_event))
		more = run_queue_extend(&sequencer->pending, &recording->stream.ready,
					sequencer->clock.position.in_sample);
	sequencer->latest = MAX(sequencer->latest, more.last_moment);
	sequencer->unflushed_bytes += more.bytes;
	if (unlikely(!sequencer->saw_kernel_sample) &&
	    (more.has_kernel_sample || record_cpumode(first) == PERF_RECORD_MISC_KERNEL))
		note_kernel_sample(sequencer);
	sequencer->sample_count += 1 + more.count;
	sequencer->sample_bytes += first->size + more.bytes;
	note_touched(sequencer, 1 + more.count);
}

static struct error *take_records(struct sequencer *sequencer)
{
	struct recording *recording = sequencer->recording;
	for (const struct record_header *record; (record = recording_next(recording));) {
		if (likely(record->type == PERF_RECORD_SAMPLE)) {
			take_samples(sequencer, record);
			if (likely(recording->timed) || sequencer->unflushed_bytes < WORTHWHILE_BYTES)
				continue;
			end_round(sequencer);
		} else {
			TRY(take_other_record(sequencer, record));
		}
		if (pipeline_stopped(sequencer->pipeline))
			return NULL;
	}
	flush(sequencer, &(struct round_end){ MOMENT_LAST, .pending_count = sequencer->pending.runs.count });
	pipeline_submit(sequencer->pipeline, &sequencer->last_job);
	return aux_finish(sequencer->session, sequencer->pipeline, sequencer->latest);
}

struct error *sequencer_run(struct pipeline *pipeline, struct session *session)
{
	struct recording *recording = session->recording;
	const struct sink *sink = pipeline_sink(pipeline);
	bool ordered = sequencer_order(session, sink) != SINK_ANY_ORDER;
	struct sequencer sequencer = {
		.pipeline = pipeline,
		.session = session,
		.recording = recording,
		.sink = sink,
		.ordered = ordered,
		.only_counts = !sink->sample && !ordered && recording->events.count == 1,
		.mappings = sink->mappings == MAPPINGS_NONE && (session->aux || session->filter.by_site)
				    ? MAPPINGS_OF_CODE
				    : sink->mappings,
		.clock = record_clock_of(recording),
		.last_job.run = run_last_job,
	};
	if (sink->show_progress)
		progress_init(&sequencer.progress, "Reading samples");

	struct error *error = take_records(&sequencer);

	pipeline_drain(pipeline);
	progress_deinit(&sequencer.progress);
	session->record_counts[PERF_RECORD_SAMPLE] = sequencer.sample_count;
	if (sequencer.only_counts)
		session->counts[0].samples = sequencer.sample_count;
	/* Recorders report the same losses both ways. */
	session->lost = MAX(sequencer.lost_records, sequencer.lost_samples);
	vector_deinit(&sequencer.pending.runs);
	vector_deinit(&sequencer.listed);
	vector_deinit(&sequencer.changes);
	vector_deinit(&sequencer.scratch);
	return error;
}
