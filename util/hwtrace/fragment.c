#include "util/hwtrace/fragment.h"

#include <linux/perf_event.h>

#include "util/base/sort.h"

enum {
	AUX_CORESIGHT_RAW = 0x100,
	/* A payload is padded to 8 bytes, and no AUX record covers the padding. */
	MOST_PADDING = 7,
};

/* An AUX record, placed in its ring. */
struct cut {
	uint64_t ring, start, end;
	const struct trace_extent *extent;
};

typedef VECTOR(struct cut) cut_vector;

static uint64_t ring_of(bool per_cpu, int32_t cpu, int32_t tid)
{
	return (uint32_t)(per_cpu ? cpu : tid);
}

static int compare_cuts(const void *left, const void *right)
{
	const struct cut *a = left, *b = right;
	if (a->ring != b->ring)
		return COMPARE(a->ring, b->ring);
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->extent, b->extent);
}

static void place_extents(const struct fragment_cutter *cutter, bool per_cpu, cut_vector *cuts)
{
	vector_for_each(extent, &cutter->extents) {
		struct cut cut = { ring_of(per_cpu, extent->cpu, extent->tid), extent->offset, extent->offset, extent };
		/* In a ring that is overwritten, the record gives the end of the new data. */
		if (extent->flags & PERF_AUX_FLAG_OVERWRITE)
			cut.start -= MIN(extent->size, cut.start);
		else
			cut.end += MIN(extent->size, UINT64_MAX - cut.end);
		vector_push(cuts, cut);
	}
	vector_sort(cuts, compare_cuts);
}

/* How many leading bytes of a snapshot the one before it holds too. */
static size_t repeated_bytes(const struct trace_buffer *before, const struct trace_buffer *buffer)
{
	if (!before || buffer->offset < before->offset || buffer->offset - before->offset >= before->data.size)
		return 0;
	size_t skipped = buffer->offset - before->offset;
	size_t shared = MIN(before->data.size - skipped, buffer->data.size);
	if (shared <= MOST_PADDING || memcmp(before->data.data + skipped, buffer->data.data, shared) != 0)
		return 0;
	return shared;
}

struct ring_cuts {
	uint64_t ring;
	const struct cut *cuts;
	size_t count;
};

static void add_fragment(const struct ring_cuts *ring, const struct trace_buffer *buffer, uint64_t start, uint64_t end,
			 const struct trace_extent *extent, fragment_vector *fragments)
{
	if (start >= end || (!extent && end - start <= MOST_PADDING))
		return;
	bool follows = fragments->count && vector_last(fragments)->ring == ring->ring;
	struct trace_fragment fragment = {
		.data = { buffer->data.data + (start - buffer->offset), end - start },
		.ring = ring->ring,
		.cpu = extent && buffer->cpu < 0 ? extent->cpu : buffer->cpu,
		.tid = extent && extent->tid >= 0 ? extent->tid : buffer->tid,
		.start_time = follows ? vector_last(fragments)->time : 0,
		.time = extent ? extent->time : buffer->time,
		.raw = ring->count && (extent ? extent : ring->cuts->extent)->flags & AUX_CORESIGHT_RAW,
		.truncated = extent && extent->flags & PERF_AUX_FLAG_TRUNCATED,
	};
	vector_push(fragments, fragment);
}

static void cut_buffer(const struct ring_cuts *ring, const struct trace_buffer *buffer, size_t skipped,
		       fragment_vector *fragments)
{
	if (buffer->offset > UINT64_MAX - buffer->data.size)
		return;
	uint64_t position = buffer->offset + skipped, end = buffer->offset + buffer->data.size;
	size_t next = count_at_most(ring->cuts, ring->count, end, position);
	for (; next < ring->count && ring->cuts[next].start < end; next++) {
		const struct cut *cut = &ring->cuts[next];
		uint64_t start = MAX(cut->start, position);
		bool in_padding = cut->end > end && end - start <= MOST_PADDING;
		if (cut->end <= position || in_padding)
			continue;
		add_fragment(ring, buffer, position, start, NULL, fragments);
		position = MIN(cut->end, end);
		add_fragment(ring, buffer, start, position, cut->extent, fragments);
	}
	add_fragment(ring, buffer, position, end, NULL, fragments);
}

static struct ring_cuts cuts_of_ring(const cut_vector *cuts, uint64_t ring)
{
	size_t first = ring ? count_at_most(cuts->items, cuts->count, ring, ring - 1) : 0;
	size_t end = count_at_most(cuts->items, cuts->count, ring, ring);
	return (struct ring_cuts){ ring, first < end ? cuts->items + first : NULL, end - first };
}

static void order_by_time(const fragment_vector *by_ring, fragment_vector *fragments)
{
	auto_vector VECTOR(struct sort_item) order = { 0 };
	uint64_t time = 0;
	vector_for_each(fragment, by_ring) {
		/* Whatever the times say, a ring keeps its order. */
		bool follows = fragment > by_ring->items && fragment[-1].ring == fragment->ring;
		time = follows ? MAX(time, fragment->time) : fragment->time;
		vector_push(&order, (struct sort_item){ .key = time, .pointer = fragment });
	}
	sort_by_key(order.items, order.count);
	vector_for_each(item, &order)
		vector_push(fragments, *(const struct trace_fragment *)item->pointer);
}

void fragment_cutter_cut(struct fragment_cutter *cutter, fragment_vector *fragments)
{
	if (!cutter->buffers.count)
		return;
	bool per_cpu = cutter->buffers.items[0].cpu >= 0;
	auto_vector cut_vector cuts = { 0 };
	place_extents(cutter, per_cpu, &cuts);

	auto_vector VECTOR(struct sort_item) by_ring = { 0 };
	vector_for_each(buffer, &cutter->buffers)
		vector_push(&by_ring,
			    (struct sort_item){ .key = ring_of(per_cpu, buffer->cpu, buffer->tid), .pointer = buffer });
	sort_by_key(by_ring.items, by_ring.count);

	auto_vector fragment_vector unordered = { 0 };
	vector_for_each(item, &by_ring) {
		const struct trace_buffer *before =
			item > by_ring.items && item[-1].key == item->key ? item[-1].pointer : NULL;
		struct ring_cuts ring = cuts_of_ring(&cuts, item->key);
		cut_buffer(&ring, item->pointer, repeated_bytes(before, item->pointer), &unordered);
	}
	order_by_time(&unordered, fragments);
}

void fragment_cutter_deinit(struct fragment_cutter *cutter)
{
	vector_deinit(&cutter->buffers);
	vector_deinit(&cutter->extents);
}
