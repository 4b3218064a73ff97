#include "util/dwarf/walk.h"

#include <dwarf.h>

enum {
	DEEPEST_NESTING = 1024
};

struct walk {
	entry_visitor *visit;
	void *context;
};

/* Each gives the address of what follows: a sibling, or the zero byte that ends a list. NULL ends the walk. */

static void *skip_entry(Dwarf_Die *entry)
{
	Dwarf_Die next = { 0 };
	return dwarf_siblingof(entry, &next) < 0 ? NULL : next.addr;
}

static void *walk_children(const struct walk *walk, Dwarf_Die *scope, uint32_t inherited, int depth)
{
	Dwarf_Die entry;
	if (depth == DEEPEST_NESTING || dwarf_child(scope, &entry))
		return skip_entry(scope);
	for (int tag; (tag = dwarf_tag(&entry)) != DW_TAG_invalid;) {
		uint32_t own = inherited;
		void *next = walk->visit(walk->context, &entry, tag, &own) ? walk_children(walk, &entry, own, depth + 1)
									   : skip_entry(&entry);
		if ((uintptr_t)next <= (uintptr_t)entry.addr)
			return NULL;
		entry = (Dwarf_Die){ .addr = next, .cu = entry.cu };
	}
	return (uint8_t *)entry.addr + 1;
}

void walk_entries(Dwarf_Die *scope, entry_visitor *visit, void *context, uint32_t inherited)
{
	walk_children(&(struct walk){ visit, context }, scope, inherited, 0);
}
