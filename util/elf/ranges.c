#include "util/elf/ranges.h"

#include "util/base/sort.h"

/* The ranges that have begun, as a binary heap with the greatest value on top. */
typedef VECTOR(const struct range *) range_heap;

static void heap_push(range_heap *heap, const struct range *range)
{
	size_t hole = heap->count;
	vector_push(heap, range);
	for (; hole && heap->items[(hole - 1) / 2]->value < range->value; hole = (hole - 1) / 2)
		heap->items[hole] = heap->items[(hole - 1) / 2];
	heap->items[hole] = range;
}

static void heap_pop(range_heap *heap)
{
	const struct range *last = vector_pop(heap);
	size_t hole = 0;
	for (size_t child; (child = 2 * hole + 1) < heap->count; hole = child) {
		child += child + 1 < heap->count && heap->items[child + 1]->value > heap->items[child]->value;
		if (heap->items[child]->value <= last->value)
			break;
		heap->items[hole] = heap->items[child];
	}
	heap->items[hole] = last;
}

static bool is_sealed(const range_index *index)
{
	for (size_t i = 1; i < index->count; i++)
		if (index->items[i].start < index->items[i - 1].end)
			return false;
	return true;
}

void range_index_seal(range_index *index)
{
	if (is_sealed(index))
		return;
	size_t count = index->count;
	auto_free struct sort_item *items = xmalloc(2 * count * sizeof(*items));
	for (size_t i = 0; i < count; i++)
		items[i] = (struct sort_item){ .key = index->items[i].start, .pointer = &index->items[i] };
	const struct sort_item *order = sort_merge_runs(items, items + count, count);

	range_index sealed = { 0 };
	vector_reserve(&sealed, count);
	auto_vector range_heap begun = { 0 };
	uint64_t position = 0;
	for (size_t next = 0; next < count || begun.count;) {
		if (!begun.count)
			position = order[next].key;
		for (; next < count && order[next].key == position; next++)
			heap_push(&begun, order[next].pointer);
		const struct range *winner = begun.items[0];
		uint64_t end = next < count ? MIN(winner->end, order[next].key) : winner->end;
		range_index_add(&sealed, position, end, winner->value);
		position = end;
		while (begun.count && begun.items[0]->end <= position)
			heap_pop(&begun);
	}
	vector_deinit(index);
	*index = sealed;
}
