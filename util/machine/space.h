/*
 * An address space at one moment. It never changes: mapping something gives a new space that shares all but
 * O(log n) of its nodes with the old one. So a fork copies a pointer, and any thread may read without a lock.
 * NULL is the empty space.
 */
#pragma once

#include "util/base/hash.h"
#include "util/elf/binary.h"

struct mapping {
	uint64_t start, end;
	uint64_t bias; /* address - bias is the offset in the binary */
	struct binary *binary;
	bool executable;
};

struct address_space {
	const struct address_space *below, *above;
	const struct mapping *mapping;
	uint64_t start; /* the mapping's, kept here to spare the search a load */
};

/* The space with the mapping laid over whatever was there. */
const struct address_space *space_map(const struct address_space *space, const struct mapping *mapping,
				      struct arena *arena);

/* The same space in another arena, with its binaries kept. Spaces that are copied with one `copies` go on sharing. */
const struct address_space *space_copy(const struct address_space *space, struct intmap *copies, struct arena *arena);

/* The mapping that holds the address, or NULL. */
static inline const struct mapping *space_find(const struct address_space *space, uint64_t address)
{
	const struct mapping *last = NULL;
	while (space) {
		bool reached = space->start <= address;
		last = reached ? space->mapping : last;
		space = reached ? space->above : space->below;
	}
	return last && address < last->end ? last : NULL;
}

bool space_overlaps(const struct address_space *space, uint64_t start, uint64_t length);
/* Calls `visit` on each mapping, lowest first. */
void space_for_each(const struct address_space *space, void (*visit)(void *context, const struct mapping *mapping),
		    void *context);
