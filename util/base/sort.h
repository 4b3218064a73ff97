/* Sorting by an integer, for arrays so large that qsort's calls would dominate. */
#pragma once

#include "util/base/compiler.h"

struct sort_item {
	uint64_t key;
	union {
		uint64_t number;
		const void *pointer;
	};
};

/* Rising and stable. Linear time, whatever the order. */
void sort_by_key(struct sort_item *items, size_t count);

/*
 * Rising and stable, for items that come in a few rising runs. `scratch` has room for `count` items. Gives the one
 * of the two arrays that holds the result.
 */
struct sort_item *sort_merge_runs(struct sort_item *items, struct sort_item *scratch, size_t count);
