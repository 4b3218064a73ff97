/* A treap: a search tree by address, and a heap by a hash of the address, which keeps it balanced. */
#include "util/machine/space.h"

typedef const struct address_space *tree;

/* With our own randomised address mixed in, no recording can choose addresses that make the tree a list. */
static uint64_t priority(uint64_t start)
{
	return hash_pair(start, (uintptr_t)&free);
}

static tree node(struct arena *arena, tree below, const struct mapping *mapping, tree above)
{
	struct address_space *made = arena_alloc(arena, sizeof(*made));
	*made = (struct address_space){ below, above, mapping, mapping->start };
	return made;
}

/* The mappings that start before the address. */
static tree part_before(struct arena *arena, tree space, uint64_t address)
{
	while (space && space->start >= address)
		space = space->below;
	if (!space)
		return NULL;
	tree above = part_before(arena, space->above, address);
	return above == space->above ? space : node(arena, space->below, space->mapping, above);
}

/* The mappings that start at or after the address. */
static tree part_from(struct arena *arena, tree space, uint64_t address)
{
	while (space && space->start < address)
		space = space->above;
	if (!space)
		return NULL;
	tree below = part_from(arena, space->below, address);
	return below == space->below ? space : node(arena, below, space->mapping, space->above);
}

static tree join(struct arena *arena, tree below, tree above)
{
	if (!below || !above)
		return below ? below : above;
	if (priority(below->start) > priority(above->start))
		return node(arena, below->below, below->mapping, join(arena, below->above, above));
	return node(arena, join(arena, below, above->below), above->mapping, above->above);
}

/* Drops the mappings that start in [start, end). */
static tree without(struct arena *arena, tree space, uint64_t start, uint64_t end)
{
	if (!space)
		return NULL;
	if (space->start >= start && space->start < end)
		return join(arena, part_before(arena, space->below, start), part_from(arena, space->above, end));
	tree below = space->start >= end ? without(arena, space->below, start, end) : space->below;
	tree above = space->start < start ? without(arena, space->above, start, end) : space->above;
	return below == space->below && above == space->above ? space : node(arena, below, space->mapping, above);
}

/* Adds the mapping, in place of one with the same start. */
static tree with(struct arena *arena, tree space, const struct mapping *mapping)
{
	if (!space || priority(mapping->start) >= priority(space->start))
		return node(arena, part_before(arena, space, mapping->start), mapping,
			    part_from(arena, space, mapping->start + 1));
	if (mapping->start < space->start)
		return node(arena, with(arena, space->below, mapping), space->mapping, space->above);
	return node(arena, space->below, space->mapping, with(arena, space->above, mapping));
}

static tree with_part(struct arena *arena, tree space, const struct mapping *whole, uint64_t start, uint64_t end)
{
	struct mapping *part = arena_memdup(arena, whole, sizeof(*whole));
	part->start = start;
	part->end = end;
	return with(arena, space, part);
}

tree space_map(tree space, const struct mapping *mapping, struct arena *arena)
{
	if (mapping->start >= mapping->end)
		return space;
	const struct mapping *first = space_find(space, mapping->start), *last = space_find(space, mapping->end - 1);
	/* JITs announce the same memory again and again. Keeping the space keeps the caches that are keyed on it. */
	if (first && first == last && first->binary == mapping->binary && first->bias == mapping->bias &&
	    first->executable == mapping->executable)
		return space;
	space = without(arena, space, mapping->start + 1, mapping->end);
	if (first && first->start < mapping->start)
		space = with_part(arena, space, first, first->start, mapping->start);
	if (last && last->end > mapping->end)
		space = with_part(arena, space, last, mapping->end, last->end);
	return with_part(arena, space, mapping, mapping->start, mapping->end);
}

tree space_copy(tree space, struct intmap *copies, struct arena *arena)
{
	tree copy = space ? intmap_get(copies, (uintptr_t)space) : NULL;
	if (copy || !space)
		return copy;
	binary_keep(space->mapping->binary);
	tree below = space_copy(space->below, copies, arena), above = space_copy(space->above, copies, arena);
	copy = node(arena, below, arena_memdup(arena, space->mapping, sizeof(*space->mapping)), above);
	return intmap_put(copies, (uintptr_t)space)->pointer = (void *)copy;
}

bool space_overlaps(tree space, uint64_t start, uint64_t length)
{
	for (; space; space = space->start < start ? space->above : space->below)
		if (space->start < start ? space->mapping->end > start : space->start - start < length)
			return true;
	return false;
}

void space_for_each(tree space, void (*visit)(void *context, const struct mapping *mapping), void *context)
{
	for (; space; space = space->above) {
		space_for_each(space->below, visit, context);
		visit(context, space->mapping);
	}
}
