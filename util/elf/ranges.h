/*
 * Finds which of many address ranges holds an address. Where ranges overlap, the one with the greatest value wins,
 * which can mean the innermost symbol, the deepest inlined call or the latest line of a JIT map.
 */
#pragma once

#include "util/base/vector.h"

struct range {
	uint64_t start, end;
	uint64_t value;
};

/* Add ranges in any order, seal the index, and then search it. A zeroed index is empty. */
typedef VECTOR(struct range) range_index;

static inline void range_index_add(range_index *index, uint64_t start, uint64_t end, uint64_t value)
{
	if (start < end)
		vector_push(index, (struct range){ start, end, value });
}

/* Leaves the ranges rising and disjoint. */
void range_index_seal(range_index *index);

static inline const struct range *range_index_find(const range_index *index, uint64_t address)
{
	size_t before = count_at_most(index->items, index->count, start, address);
	return before && address < index->items[before - 1].end ? &index->items[before - 1] : NULL;
}
