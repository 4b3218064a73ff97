#include "util/base/sort.h"

#include "util/base/vector.h"

enum {
	DIGIT_BITS = 11,
	DIGIT_VALUES = 1 << DIGIT_BITS,
	FEWEST_FOR_RADIX = 1024,
};

static void merge(const struct sort_item *left, const struct sort_item *middle, const struct sort_item *end,
		  struct sort_item *out)
{
	const struct sort_item *right = middle;
	while (left < middle && right < end) {
		bool take_right = right->key < left->key;
		*out++ = *(take_right ? right : left);
		right += take_right;
		left += !take_right;
	}
	memcpy(out, left, (middle - left) * sizeof(*out));
	memcpy(out + (middle - left), right, (end - right) * sizeof(*out));
}

struct sort_item *sort_merge_runs(struct sort_item *items, struct sort_item *scratch, size_t count)
{
	auto_vector VECTOR(size_t) ends = { 0 };
	for (size_t i = 1; i <= count; i++)
		if (i == count || items[i].key < items[i - 1].key)
			vector_push(&ends, i);
	while (ends.count > 1) {
		size_t start = 0, merged = 0;
		for (size_t run = 0; run < ends.count; run += 2) {
			size_t middle = ends.items[run], end = ends.items[MIN(run + 1, ends.count - 1)];
			merge(items + start, items + middle, items + end, scratch + start);
			ends.items[merged++] = start = end;
		}
		ends.count = merged;
		struct sort_item *result = scratch;
		scratch = items;
		items = result;
	}
	return items;
}

static struct sort_item *radix_sort(struct sort_item *items, struct sort_item *scratch, size_t count)
{
	uint64_t varying = 0;
	bool sorted = true;
	for (size_t i = 1; i < count; i++) {
		varying |= items[i].key ^ items[0].key;
		sorted &= items[i - 1].key <= items[i].key;
	}
	while (varying && !sorted) {
		unsigned shift = __builtin_ctzll(varying);
		varying &= ~((uint64_t)(DIGIT_VALUES - 1) << shift);
		size_t starts[DIGIT_VALUES + 1] = { 0 };
		for (size_t i = 0; i < count; i++)
			starts[(items[i].key >> shift) % DIGIT_VALUES + 1]++;
		for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			scratch[starts[(items[i].key >> shift) % DIGIT_VALUES]++] = items[i];
		struct sort_item *result = scratch;
		scratch = items;
		items = result;
	}
	return items;
}

void sort_by_key(struct sort_item *items, size_t count)
{
	if (count < 2)
		return;
	auto_free struct sort_item *scratch = xmalloc(count * sizeof(*scratch));
	const struct sort_item *result =
		count < FEWEST_FOR_RADIX ? sort_merge_runs(items, scratch, count) : radix_sort(items, scratch, count);
	if (result != items)
		memcpy(items, result, count * sizeof(*items));
}
