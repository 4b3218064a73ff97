/*
 * A ranking numbers the distinct values of one key in their order. After that, comparing, grouping and sorting need
 * only small integers, and those are the same in every run.
 */
#pragma once

#include "util/base/sort.h"
#include "util/hist/key.h"

struct ranking {
	uint32_t *rank_of;	  /* by item: a context, an entry or a location */
	uint32_t count;		  /* of ranks */
	struct key_value *values; /* by rank */
	uint32_t *example;	  /* by rank: some item that has it */
};

void ranking_init(struct ranking *ranking, const struct key_value *values, size_t item_count);
void ranking_deinit(struct ranking *ranking);
/* The rank of a value, perhaps from another catalog of the same session, or NO_ID. Takes linear time. */
uint32_t ranking_find(const struct ranking *ranking, const struct key_value *value);

/*
 * Sorts items by any number of integer criteria, in linear time. Give the least significant criterion first:
 *
 *	multisort_init(&sort, count);
 *	for (each criterion) {
 *		for (each item i)
 *			sort.criterion[i] = ...;
 *		multisort_apply(&sort);
 *	}
 *	const struct sort_item *order = multisort_finish(&sort);	order[0].number is the first item
 */
struct multisort {
	uint64_t *criterion;
	uint64_t *packed; /* the criteria that are not yet sorted by, as many as fit a word */
	unsigned packed_bits;
	struct sort_item *order;
	size_t count;
};

void multisort_init(struct multisort *sort, size_t count);
void multisort_apply(struct multisort *sort);
const struct sort_item *multisort_finish(struct multisort *sort);
void multisort_deinit(struct multisort *sort);

/*
 * Splits classes further. Before, classes[i] is the class of item i. After, it is the rank of the pair of that class
 * and parts[i]. Gives the number of classes.
 */
uint32_t classes_refine(uint32_t *classes, uint32_t class_count, const uint32_t *parts, uint32_t part_count,
			size_t item_count);
