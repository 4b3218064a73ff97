/*
 * Cuts bytes into records. The bytes come from mapped files or a descriptor, and compressed records are replaced by
 * what they hold. Records are given out where they lie, so the stream must be told when they are done with.
 */
#pragma once

#include "util/abi/record.h"
#include "util/base/error.h"
#include "util/base/file.h"
#include "util/base/vector.h"

/* Bytes that are still to be cut. */
struct window {
	const uint8_t *next, *end;
};

/* Puts the body of a record into this machine's byte order. */
typedef void record_swapper(void *context, struct record_header *record);

struct stream {
	struct window ready; /* samples may be cut from its front without further thought */
	struct stream_state *state;
};

/* `swap` is NULL unless the bytes are in the other order. */
void stream_init(struct stream *stream, const char *name, record_swapper *swap, void *context);
void stream_deinit(struct stream *stream);
/* Appends part of a mapped file, which must outlive the stream. `missing` bytes should have followed it. */
void stream_add_file(struct stream *stream, const struct mapped_file *file, uint64_t offset, uint64_t size,
		     uint64_t missing);
/* Reads from the descriptor instead, of which `offset` bytes are gone, and takes it over. */
void stream_set_descriptor(struct stream *stream, int fd, uint64_t offset);
/* Makes these records, which the stream has given out and still holds, come again before any other. */
void stream_replay(struct stream *stream, const struct record_header *const *records, size_t count);

const struct record_header *stream_next_slowly(struct stream *stream);

/* The window's first record if that is a whole sample of at least `least_size` bytes, which is a header's or more. */
static inline const struct record_header *window_sample(struct window window, size_t least_size)
{
	const struct record_header *record = (const void *)window.next;
	size_t left = window.end - window.next;
	bool whole = left >= sizeof(*record) && record->type == PERF_RECORD_SAMPLE && record->size <= left &&
		     record->size >= least_size;
	return likely(whole) ? record : NULL;
}

static inline const struct record_header *stream_next(struct stream *stream)
{
	const struct record_header *record = window_sample(stream->ready, sizeof(*record));
	if (unlikely(!record))
		return stream_next_slowly(stream);
	stream->ready.next += record->size;
	return record;
}

/* Whether the next record might have to be waited for. */
bool stream_may_block(const struct stream *stream);

/* How many bytes of the input have been cut, and how many there are (0 for a pipe). */
uint64_t stream_position(const struct stream *stream);
uint64_t stream_size(const struct stream *stream);
/* Gives up the memory of the records that came before stream_position() was `position`. */
void stream_release(struct stream *stream, uint64_t position);
/* If more than `allowed` bytes are unreleased, unmaps their pages until they are next read. They stay valid. */
void stream_shed(struct stream *stream, uint64_t allowed);
