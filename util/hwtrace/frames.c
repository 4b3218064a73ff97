/*
 * Each odd byte is data. An even byte names a source if its low bit is set, and is data otherwise. The last byte has
 * a bit for each even one: the data's own low bit, or for a source, that the next byte is still the old one's.
 */
#include "util/hwtrace/frames.h"

#define EVEN_LOW_BITS UINT64_C(0x0001000100010001)

static const uint8_t barrier[FRAME_SIZE] = { 0xff, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f,
					     0xff, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f };

struct run {
	uint8_t source;
	size_t size;
	uint8_t bytes[16 * FRAME_SIZE];
};

static void hand_over(const struct frame_reader *reader, struct run *run)
{
	if (run->size)
		reader->take(reader->context, run->source, run->bytes, run->size);
	run->size = 0;
}

static inline void make_room(const struct frame_reader *reader, struct run *run, size_t size)
{
	if (unlikely(reader->source != run->source || run->size + size > sizeof(run->bytes))) {
		hand_over(reader, run);
		run->source = reader->source;
	}
}

static inline void add(const struct frame_reader *reader, struct run *run, uint8_t byte)
{
	make_room(reader, run, 1);
	run->bytes[run->size++] = byte;
}

/* Moves each of four bits to the bottom of an even byte. */
static uint64_t spread(uint64_t bits)
{
	return (bits | bits << 15 | bits << 30 | bits << 45) & EVEN_LOW_BITS;
}

/* Most frames name no source, or only with their first byte. The rest of such a frame needs only its low bits. */
static bool read_plain_frame(struct frame_reader *reader, struct run *run, const uint8_t *frame)
{
	const unaligned_u64 *halves = (const void *)frame;
	unsigned flags = frame[FRAME_SIZE - 1], named = frame[0] & 1;
	if (((halves[0] & ~BIT(0)) | halves[1]) & EVEN_LOW_BITS || named & flags)
		return false;
	if (named)
		reader->source = frame[0] >> 1;
	make_room(reader, run, FRAME_SIZE);
	uint8_t *end = run->bytes + run->size;
	*(unaligned_u64 *)end = (halves[0] | spread(flags & 0xf)) >> 8 * named;
	*(unaligned_u64 *)(end + 8 - named) = halves[1] | spread(flags >> 4);
	run->size += FRAME_SIZE - 1 - named;
	return true;
}

static void read_frame(struct frame_reader *reader, struct run *run, const uint8_t *frame)
{
	for (unsigned i = 0; i < FRAME_SIZE; i += 2) {
		bool flag = frame[FRAME_SIZE - 1] >> i / 2 & 1, names_source = frame[i] & 1;
		if (!names_source)
			add(reader, run, frame[i] | flag);
		else if (!flag)
			reader->source = frame[i] >> 1;
		if (i + 1 < FRAME_SIZE - 1)
			add(reader, run, frame[i + 1]);
		if (names_source)
			reader->source = frame[i] >> 1;
	}
}

void frame_reader_read(struct frame_reader *reader, struct span frames)
{
	struct run run;
	run.source = run.size = 0;
	for (size_t start = 0; start + FRAME_SIZE <= frames.size; start += FRAME_SIZE) {
		const uint8_t *frame = frames.data + start;
		if (likely(read_plain_frame(reader, &run, frame)))
			continue;
		if (memcmp(frame, barrier, FRAME_SIZE) != 0) {
			read_frame(reader, &run, frame);
			continue;
		}
		hand_over(reader, &run);
		reader->source = 0;
		reader->restart(reader->context);
	}
	hand_over(reader, &run);
}

void frames_find_sources(struct span frames, bool named[FRAME_SOURCES])
{
	bool seen[UINT8_MAX + 1] = { 0 };
	for (size_t i = 0; i < frames.size; i += 2)
		seen[frames.data[i]] = true;
	for (size_t source = 0; source < FRAME_SOURCES; source++)
		named[source] = seen[source << 1 | 1];
}
