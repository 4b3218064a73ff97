#include "util/hwtrace/merge.h"

#include "util/base/file.h"
#include "util/base/parallel.h"
#include "util/hwtrace/bts.h"
#include "util/hwtrace/etm.h"

enum {
	CHUNK_STEPS = 4096,
	/*
	 * How far each thread may decode ahead. CoreSight needs room for most of a buffer, or only one would be under
	 * way. BTS is so quick to decode that its steps had better stay in the cache.
	 */
	ETM_STEPS_PER_THREAD = 1 << 18,
	BTS_STEPS_PER_THREAD = CHUNK_STEPS,
	STREAMS_PER_THREAD = 16,
};

struct chunk {
	step_vector steps;
	struct chunk *next;
};

/* A fragment under way. The merger's lock guards it, but for the decoder, which belongs to whoever set `busy`. */
struct stream {
	const struct trace_fragment *fragment;
	struct stream *successor; /* in its lane */
	struct decoder *decoder;
	struct chunk *first, *last;
	bool busy, decoded;
};

/* Streams that follow one another in time. */
struct lane {
	struct stream *stream; /* NULL once all are used up */
	struct chunk *chunk;
	size_t position;
};

struct step_merger {
	struct trace_setting setting;
	const struct trace_fragment **last_fragments; /* by CoreSight unit */
	VECTOR(struct stream) streams;		      /* by the time of their ends */
	VECTOR(struct lane) lanes;
	uint64_t progress;

	pthread_mutex_t lock;
	pthread_cond_t work, result;
	VECTOR(pthread_t) threads;
	size_t thread_count;
	size_t first_undecoded, waiting_steps;
	struct chunk *spare;
	bool stopping;
};

static void decode_chunk(struct step_merger *merger, struct stream *stream)
{
	struct chunk *chunk = merger->spare ? merger->spare : xnew(struct chunk);
	merger->spare = chunk->next;
	stream->busy = true;
	pthread_mutex_unlock(&merger->lock);

	if (!stream->decoder)
		stream->decoder = merger->last_fragments
					  ? etm_decoder_new(&merger->setting, stream->fragment, merger->last_fragments)
					  : bts_decoder_new(&merger->setting, stream->fragment);
	chunk->steps.count = 0;
	chunk->next = NULL;
	bool more = stream->decoder->run(stream->decoder, &chunk->steps, CHUNK_STEPS);
	if (!more)
		mapped_pages_release(stream->fragment->data);

	pthread_mutex_lock(&merger->lock);
	*(stream->first ? &stream->last->next : &stream->first) = chunk;
	stream->last = chunk;
	stream->busy = false;
	stream->decoded = !more;
	merger->waiting_steps += chunk->steps.count;
	pthread_cond_signal(&merger->result);
}

static bool can_decode(const struct stream *stream)
{
	return stream && !stream->busy && !stream->decoded;
}

/* First those that the caller is about to need, then the ones after them. */
static struct stream *choose_stream(struct step_merger *merger)
{
	vector_for_each(lane, &merger->lanes)
		if (can_decode(lane->stream) && !lane->stream->first)
			return lane->stream;
	size_t share = merger->last_fragments ? ETM_STEPS_PER_THREAD : BTS_STEPS_PER_THREAD;
	if (merger->waiting_steps >= share * (merger->thread_count + 1))
		return NULL;
	while (merger->first_undecoded < merger->streams.count &&
	       merger->streams.items[merger->first_undecoded].decoded)
		merger->first_undecoded++;
	size_t first_unused = merger->streams.count;
	vector_for_each(lane, &merger->lanes)
		if (lane->stream)
			first_unused = MIN(first_unused, (size_t)(lane->stream - merger->streams.items));
	size_t end = MIN(first_unused + STREAMS_PER_THREAD * (merger->thread_count + 1), merger->streams.count);
	for (size_t i = merger->first_undecoded; i < end; i++)
		if (can_decode(&merger->streams.items[i]))
			return &merger->streams.items[i];
	return NULL;
}

static void *decode_ahead(void *argument)
{
	struct step_merger *merger = argument;
	LOCK_SCOPE(&merger->lock);
	while (!merger->stopping) {
		struct stream *stream = choose_stream(merger);
		if (stream)
			decode_chunk(merger, stream);
		else
			pthread_cond_wait(&merger->work, &merger->lock);
	}
	return NULL;
}

/* Replaces the lane's chunk by its next one that has steps, or by NULL. */
static void refill(struct step_merger *merger, struct lane *lane)
{
	LOCK_SCOPE(&merger->lock);
	while (lane->stream) {
		struct stream *stream = lane->stream;
		if (lane->chunk) {
			lane->chunk->next = merger->spare;
			merger->spare = take_pointer(lane->chunk);
		}
		if (stream->first) {
			lane->chunk = stream->first;
			lane->position = 0;
			stream->first = lane->chunk->next;
			merger->waiting_steps -= lane->chunk->steps.count;
			if (lane->chunk->steps.count)
				break;
		} else if (stream->decoded) {
			stream->decoder->free(stream->decoder);
			stream->decoder = NULL;
			merger->progress += stream->fragment->data.size;
			lane->stream = stream->successor;
		} else if (stream->busy) {
			pthread_cond_wait(&merger->result, &merger->lock);
		} else {
			decode_chunk(merger, stream);
		}
	}
	pthread_cond_signal(&merger->work);
}

static uint64_t next_ticks(const struct lane *lane)
{
	return lane->chunk->steps.items[lane->position].ticks;
}

size_t step_merger_next(struct step_merger *merger, const struct step **steps)
{
	struct lane *earliest = NULL;
	uint64_t limit = UINT64_MAX;
	vector_for_each(lane, &merger->lanes) {
		if (lane->stream && (!lane->chunk || lane->position == lane->chunk->steps.count))
			refill(merger, lane);
		if (!lane->stream)
			continue;
		if (earliest)
			limit = MIN(limit, MAX(next_ticks(lane), next_ticks(earliest)));
		if (!earliest || next_ticks(lane) < next_ticks(earliest))
			earliest = lane;
	}
	if (!earliest)
		return 0;
	size_t start = earliest->position;
	*steps = &earliest->chunk->steps.items[start];
	if (limit == UINT64_MAX)
		earliest->position = earliest->chunk->steps.count;
	while (earliest->position < earliest->chunk->steps.count && next_ticks(earliest) <= limit)
		earliest->position++;
	return earliest->position - start;
}

uint64_t step_merger_progress(const struct step_merger *merger)
{
	return merger->progress;
}

static void lay_out_lanes(struct step_merger *merger, const fragment_vector *fragments, bool by_timestamp)
{
	CLEANUP(intmap_deinit) struct intmap lane_ends = { 0 };
	vector_extend_to(&merger->streams, fragments->count);
	for (size_t i = 0; i < fragments->count; i++) {
		struct stream *stream = &merger->streams.items[i];
		stream->fragment = &fragments->items[i];
		struct intmap_entry *end = intmap_put(&lane_ends, by_timestamp ? stream->fragment->ring : 0);
		if (end->pointer)
			((struct stream *)end->pointer)->successor = stream;
		else
			vector_push(&merger->lanes, (struct lane){ stream });
		end->pointer = stream;
	}
}

static void find_last_fragments(struct step_merger *merger)
{
	const struct trace_metadata *metadata = merger->setting.metadata;
	merger->last_fragments = xcalloc(metadata->units.count, sizeof(*merger->last_fragments));
	size_t missing = metadata->units.count;
	for (size_t i = merger->streams.count; missing && i--;) {
		const struct trace_fragment *fragment = merger->streams.items[i].fragment;
		const struct etm_unit *units[ETM_TRACE_IDS];
		etm_fragment_units(metadata, fragment, units);
		mapped_pages_release(fragment->data);
		for (size_t id = 0; id < ETM_TRACE_IDS; id++) {
			if (units[id] && !merger->last_fragments[units[id] - metadata->units.items]) {
				merger->last_fragments[units[id] - metadata->units.items] = fragment;
				missing--;
			}
		}
	}
}

struct step_merger *step_merger_new(const struct trace_setting *setting, const fragment_vector *fragments,
				    bool by_timestamp)
{
	struct step_merger *merger = xnew(struct step_merger);
	*merger = (struct step_merger){
		.setting = *setting,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.work = PTHREAD_COND_INITIALIZER,
		.result = PTHREAD_COND_INITIALIZER,
	};
	lay_out_lanes(merger, fragments, by_timestamp);
	if (setting->metadata->format == TRACE_FORMAT_CORESIGHT)
		find_last_fragments(merger);
	merger->thread_count = parallel_width() > 1 ? MIN(parallel_width(), fragments->count) : 0;
	for (size_t i = 0; i < merger->thread_count; i++)
		vector_push(&merger->threads, thread_start(decode_ahead, merger));
	return merger;
}

static void free_chunks(struct chunk *chunk)
{
	while (chunk) {
		struct chunk *next = chunk->next;
		vector_deinit(&chunk->steps);
		free(chunk);
		chunk = next;
	}
}

void step_merger_free(struct step_merger *merger)
{
	pthread_mutex_lock(&merger->lock);
	merger->stopping = true;
	pthread_cond_broadcast(&merger->work);
	pthread_mutex_unlock(&merger->lock);
	vector_for_each(thread, &merger->threads)
		pthread_join(*thread, NULL);

	vector_for_each(lane, &merger->lanes) {
		if (lane->chunk)
			lane->chunk->next = NULL;
		free_chunks(lane->chunk);
	}
	vector_for_each(stream, &merger->streams) {
		free_chunks(stream->first);
		if (stream->decoder)
			stream->decoder->free(stream->decoder);
	}
	free_chunks(merger->spare);
	vector_deinit(&merger->threads);
	vector_deinit(&merger->streams);
	vector_deinit(&merger->lanes);
	free(merger->last_fragments);
	free(merger);
}
