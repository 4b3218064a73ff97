/*
 * Visits the entries below one, parents first, reading each at most once. Only gcc says where an entry's children end,
 * so plain recursion over dwarf_siblingof() reads the others' entries once more for each level above them.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/compiler.h"

/* Says whether to visit the entry's children. `inherited` starts as the parent left it, and passes on to them. */
typedef bool entry_visitor(void *context, Dwarf_Die *entry, int tag, uint32_t *inherited);

void walk_entries(Dwarf_Die *scope, entry_visitor *visit, void *context, uint32_t inherited);
