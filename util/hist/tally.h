/* The rows of a hist while they are being added up, before they are sorted. */
#pragma once

#include "util/hist/hist.h"

struct tally {
	struct hist_row row;
	uint32_t last_entry;	 /* so that recursion counts once */
	uint32_t depth;		 /* of its deepest call chain */
	struct hist_sums sums[]; /* the hist's `stride` of them */
};

struct tallies {
	VECTOR(uint8_t) bytes;
	size_t item_size;
	uint32_t count;
};

static inline struct tally *tally_at(const struct tallies *tallies, size_t index)
{
	return (struct tally *)(void *)(tallies->bytes.items + index * tallies->item_size);
}

/* `member_of` gives each context's place in its table. The hist's groups and places must be known. */
void tallies_init(struct tallies *tallies, const struct hist *hist, const uint32_t *member_of);
void tallies_deinit(struct tallies *tallies);
