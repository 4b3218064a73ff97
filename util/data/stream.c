#include "util/data/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <zstd.h>

#define BLOCK_SIZE BIT(20)
#define LARGEST_PIPED_PAYLOAD BIT(31)
/*
 * One round may expand to this much, and beyond it by this factor of the input so far. The whole has no such limit:
 * large copies of an idle stack shrink ten thousand times.
 */
#define FREE_EXPANSION BIT(29)
#define LARGEST_EXPANSION 2048
/* No writer uses a type this high, so it shows that we have lost the record boundaries. */
#define FIRST_IMPOSSIBLE_TYPE BIT(16)

struct block {
	struct block *newer;
	uint64_t retired_at;
	size_t capacity;
	uint8_t bytes[];
};

/* Bytes that arrive in pieces. Filled blocks are kept, since their records are still in use. */
struct buffer {
	struct block *block;
	struct window window;
};

struct segment {
	const struct mapped_file *file;
	uint64_t offset, size, missing;
	uint64_t position; /* of its start, in the whole stream */
};

struct stream_state {
	const char *name;
	record_swapper *swap;
	void *swap_context;

	VECTOR(struct segment) segments;
	size_t segments_begun;
	int fd;
	uint64_t size, released;

	struct buffer outer; /* the input; it has no block if that is mapped */
	uint64_t outer_end_position;
	struct buffer inner; /* what the compressed records held */
	struct buffer swapped;
	struct window *lent; /* the window that stream->ready is a copy of */
	struct block *oldest_retired, *newest_retired;

	ZSTD_DStream *zstd;
	ZSTD_inBuffer compressed;
	bool zstd_has_more;
	uint64_t expanded_in_round;
	uint64_t held, most_held; /* in blocks */

	VECTOR(const struct record_header *) replay;
	size_t replayed;
	bool warned, ended;
};

static uint64_t usable_memory(void)
{
	struct rlimit limit = { RLIM_INFINITY };
	getrlimit(RLIMIT_AS, &limit);
	return MIN((uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize(), limit.rlim_cur);
}

void stream_init(struct stream *stream, const char *name, record_swapper *swap, void *context)
{
	*stream = (struct stream){ .state = xnew(struct stream_state) };
	*stream->state = (struct stream_state){ .name = name, .swap = swap, .swap_context = context, .fd = -1 };
}

static void free_retired_before(struct stream_state *state, uint64_t position)
{
	while (state->oldest_retired && state->oldest_retired->retired_at < position) {
		struct block *block = state->oldest_retired;
		state->oldest_retired = block->newer;
		state->held -= block->capacity;
		free(block);
	}
}

void stream_deinit(struct stream *stream)
{
	struct stream_state *state = stream->state;
	if (!state)
		return;
	free_retired_before(state, UINT64_MAX);
	free(state->outer.block);
	free(state->inner.block);
	free(state->swapped.block);
	ZSTD_freeDStream(state->zstd);
	vector_deinit(&state->segments);
	vector_deinit(&state->replay);
	close_on_exit(&state->fd);
	free(state);
}

void stream_add_file(struct stream *stream, const struct mapped_file *file, uint64_t offset, uint64_t size,
		     uint64_t missing)
{
	vector_push(&stream->state->segments, (struct segment){ file, offset, size, missing, stream->state->size });
	stream->state->size += size;
}

void stream_set_descriptor(struct stream *stream, int fd, uint64_t offset)
{
	stream->state->fd = fd;
	stream->state->outer_end_position = offset;
}

static void take_back_window(struct stream *stream)
{
	if (stream->state->lent)
		*stream->state->lent = stream->ready;
	stream->state->lent = NULL;
	stream->ready = (struct window){ 0 };
}

void stream_replay(struct stream *stream, const struct record_header *const *records, size_t count)
{
	take_back_window(stream);
	vector_append(&stream->state->replay, records, count);
}

static size_t window_size(const struct window *window)
{
	return window->end - window->next;
}

static uint64_t outer_position(const struct stream_state *state)
{
	return state->outer_end_position - window_size(&state->outer.window);
}

uint64_t stream_position(const struct stream *stream)
{
	const struct stream_state *state = stream->state;
	if (state->replayed < state->replay.count)
		return 0;
	if (state->lent == &state->outer.window)
		return state->outer_end_position - window_size(&stream->ready);
	return outer_position(state);
}

bool stream_may_block(const struct stream *stream)
{
	return stream->state->fd >= 0 && !window_size(&stream->ready);
}

uint64_t stream_size(const struct stream *stream)
{
	return stream->state->size;
}

static void drop_pages(const struct stream_state *state, uint64_t position)
{
	/* Dropped pages come back from the file if they are read again, so the rounding does no harm. */
	uint64_t page = getpagesize();
	vector_for_each(segment, &state->segments) {
		uint64_t from = MAX(state->released, segment->position);
		uint64_t to = MIN(position, segment->position + segment->size);
		if (from >= to)
			continue;
		from = (from - segment->position + segment->offset) / page * page;
		to = (to - segment->position + segment->offset) / page * page;
		madvise((void *)(segment->file->data + from), to - from, MADV_DONTNEED);
	}
}

void stream_release(struct stream *stream, uint64_t position)
{
	struct stream_state *state = stream->state;
	free_retired_before(state, position);
	if (position < state->released + BLOCK_SIZE)
		return;
	drop_pages(state, position);
	state->released = position;
}

void stream_shed(struct stream *stream, uint64_t allowed)
{
	uint64_t position = stream_position(stream);
	if (position > stream->state->released + allowed)
		drop_pages(stream->state, position);
}

/* Makes room for at least `wanted` more bytes after the window, and says how much there is. */
static size_t buffer_reserve(struct stream_state *state, struct buffer *buffer, size_t wanted)
{
	struct block *old = buffer->block;
	size_t room = old ? (size_t)(old->bytes + old->capacity - buffer->window.end) : 0;
	if (room >= wanted)
		return room;
	size_t kept = window_size(&buffer->window), capacity = MAX(kept + wanted, BLOCK_SIZE);
	struct block *block = xmalloc(sizeof(*block) + capacity);
	*block = (struct block){ .capacity = capacity };
	state->held += capacity;
	if (old) {
		memcpy(block->bytes, buffer->window.next, kept);
		old->retired_at = outer_position(state);
		*(state->oldest_retired ? &state->newest_retired->newer : &state->oldest_retired) = old;
		state->newest_retired = old;
	}
	*buffer = (struct buffer){ block, { block->bytes, block->bytes + kept } };
	return capacity - kept;
}

static const struct segment *current_segment(const struct stream_state *state)
{
	return state->segments_begun ? &state->segments.items[state->segments_begun - 1] : NULL;
}

static void warn_once(struct stream_state *state, const char *problem, const char *outcome)
{
	const struct segment *segment = current_segment(state);
	uint64_t offset = outer_position(state) + (segment ? segment->offset - segment->position : 0);
	if (!state->warned)
		log_warning("%s: %s at offset %" PRIu64 " (%#" PRIx64 "); %s", state->name, problem, offset, offset,
			    outcome);
	state->warned = true;
}

static void end_early(struct stream_state *state, const char *problem)
{
	warn_once(state, problem, "the records before it were read");
	state->ended = true;
}

/* The end of a round is 8 known bytes, which makes it the one safe place to find our footing again. */
static void skip_damage(struct stream_state *state, struct window *window)
{
	struct record_header marker = { .type = RECORD_FINISHED_ROUND, .size = sizeof(marker) };
	const uint8_t *found = NULL;
	if (window == &state->outer.window && !state->zstd && !state->swap)
		found = memmem(window->next + 1, window_size(window) - 1, &marker, sizeof(marker));
	if (!found) {
		end_early(state, "damaged record");
		return;
	}
	warn_once(state, "damaged record", "the sound records before and after it were read");
	window->next = found;
}

static struct record_header peek_header(const struct stream_state *state, const struct window *window)
{
	struct record_header header = *(const struct record_header *)window->next;
	if (state->swap)
		header = (struct record_header){ __builtin_bswap32(header.type), __builtin_bswap16(header.misc),
						 __builtin_bswap16(header.size) };
	return header;
}

/* The size of the window's first record with its payload, as far as the bytes so far tell. */
static uint64_t size_needed(const struct stream_state *state, const struct window *window)
{
	if (window_size(window) < sizeof(struct record_header))
		return sizeof(struct record_header);
	struct record_header header = peek_header(state, window);
	if (header.size > window_size(window) || (header.type != RECORD_AUXTRACE && header.type != RECORD_TRACING_DATA))
		return header.size;
	struct record_auxtrace copy = { 0 };
	memcpy(&copy, window->next, MIN(header.size, sizeof(copy)));
	copy.header = header;
	if (state->swap)
		record_swap_body(&copy.header, 0);
	return header.size + MIN(record_payload_size(&copy.header), UINT64_MAX / 2);
}

static const struct record_header *swapped_copy(struct stream_state *state, const struct window *window, size_t size)
{
	struct buffer *buffer = &state->swapped;
	buffer_reserve(state, buffer, size);
	struct record_header *record = memcpy((uint8_t *)buffer->window.end, window->next, size);
	buffer->window.next = buffer->window.end += size;
	*record = peek_header(state, window);
	state->swap(state->swap_context, record);
	return record;
}

/* The window's next sound record, or NULL if it does not hold a whole one. */
static const struct record_header *cut(struct stream_state *state, struct window *window)
{
	while (!state->ended && window_size(window) >= sizeof(struct record_header)) {
		struct record_header header = peek_header(state, window);
		if (header.size < sizeof(header) || !header.type || header.type >= FIRST_IMPOSSIBLE_TYPE) {
			skip_damage(state, window);
			continue;
		}
		uint64_t size = size_needed(state, window);
		if (size > window_size(window))
			break;
		const struct record_header *record =
			state->swap ? swapped_copy(state, window, size) : (const void *)window->next;
		bool sound = record_is_sound(record);
		if (!sound)
			warn_once(state, "damaged record", "the sound records before and after it were read");
		window->next += size;
		if (sound)
			return record;
	}
	return NULL;
}

static void begin_expanding(struct stream_state *state, const struct record_header *record)
{
	const uint8_t *bytes = (const uint8_t *)(record + 1);
	size_t size = record->size - sizeof(*record);
	if (record->type == RECORD_COMPRESSED2) {
		size = MIN(*(const unaligned_u64 *)bytes, size - sizeof(uint64_t));
		bytes += sizeof(uint64_t);
	}
	if (!state->zstd && !(state->zstd = ZSTD_createDStream()))
		die("out of memory");
	state->most_held = state->most_held ?: usable_memory() / 2;
	state->compressed = (ZSTD_inBuffer){ bytes, size };
}

/* False if the last compressed record has no more to give. */
static bool expand_more(struct stream_state *state)
{
	if (state->compressed.pos == state->compressed.size && !state->zstd_has_more)
		return false;
	/* Asking for as much again as is held keeps a long record from being copied over and over. */
	size_t room = buffer_reserve(state, &state->inner, MAX(window_size(&state->inner.window), BLOCK_SIZE / 8));
	ZSTD_outBuffer out = { (void *)state->inner.window.end, room };
	if (ZSTD_isError(ZSTD_decompressStream(state->zstd, &out, &state->compressed)))
		end_early(state, "damaged compressed data");
	state->zstd_has_more = out.pos == out.size;
	state->inner.window.end += out.pos;
	state->expanded_in_round += out.pos;
	if (state->expanded_in_round > FREE_EXPANSION + outer_position(state) * LARGEST_EXPANSION)
		end_early(state, "a round of compressed data expands over 2048 times");
	if (state->held > state->most_held)
		end_early(state, "compressed data takes over half of the memory");
	return true;
}

static bool read_more(struct stream_state *state)
{
	uint64_t needed = size_needed(state, &state->outer.window);
	if (needed > LARGEST_PIPED_PAYLOAD) {
		end_early(state, "record larger than 2 GiB");
		return true;
	}
	size_t room = buffer_reserve(state, &state->outer, needed - window_size(&state->outer.window));
	ssize_t got = read(state->fd, (void *)state->outer.window.end, room);
	if (got < 0 && errno != EINTR)
		end_early(state, strerror(errno));
	state->outer.window.end += MAX(got, 0);
	state->outer_end_position += MAX(got, 0);
	return got != 0;
}

static void end_input_piece(struct stream_state *state)
{
	const struct segment *segment = current_segment(state);
	if (window_size(&state->outer.window) || window_size(&state->inner.window) || (segment && segment->missing))
		warn_once(state, "the recording is cut short", "the records before it were read");
	if (state->segments_begun == state->segments.count) {
		state->ended = true;
		return;
	}
	segment = &state->segments.items[state->segments_begun++];
	const uint8_t *start = segment->size ? segment->file->data + segment->offset : (const uint8_t *)"";
	state->outer.window = (struct window){ start, start + segment->size };
	state->outer_end_position = segment->position + segment->size;
	/* Each file of a directory is a zstd stream of its own. */
	state->inner.window.next = state->inner.window.end;
	ZSTD_freeDStream(take_pointer(state->zstd));
}

const struct record_header *stream_next_slowly(struct stream *stream)
{
	struct stream_state *state = stream->state;
	take_back_window(stream);
	if (state->replayed < state->replay.count)
		return state->replay.items[state->replayed++];
	while (!state->ended) {
		struct window *window = &state->inner.window;
		const struct record_header *record = cut(state, window);
		if (!record && expand_more(state))
			continue;
		if (!record)
			record = cut(state, window = &state->outer.window);
		if (!record) {
			if (!state->ended && (state->fd < 0 || !read_more(state)))
				end_input_piece(state);
		} else if (record->type != RECORD_COMPRESSED && record->type != RECORD_COMPRESSED2) {
			if (record->type == RECORD_FINISHED_ROUND)
				state->expanded_in_round = 0;
			if (!state->swap)
				stream->ready = *(state->lent = window);
			return record;
		} else if (window == &state->outer.window) {
			begin_expanding(state, record);
		} else {
			end_early(state, "compressed data inside compressed data");
		}
	}
	return NULL;
}
