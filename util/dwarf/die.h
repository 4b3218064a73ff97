/* Small questions about a DIE. All but die_own_*() look through abstract origins and specifications. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "util/base/compiler.h"

/* Bounds every walk along references or into children, since a hostile file can make those circular or endless. */
enum {
	DIE_MAX_DEPTH = 200
};

#define die_for_each_child(child, parent)                                                                              \
	for (Dwarf_Die child##_storage, *child = dwarf_child(parent, &child##_storage) ? NULL : &child##_storage;      \
	     child; child = dwarf_siblingof(child, child) ? NULL : child)

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t fallback);
uint64_t die_own_number(Dwarf_Die *die, unsigned attribute, uint64_t fallback);
bool die_flag(Dwarf_Die *die, unsigned attribute);
/* Each of these gives NULL if there is none. */
const char *die_string(Dwarf_Die *die, unsigned attribute);
const char *die_own_string(Dwarf_Die *die, unsigned attribute);
const char *die_linkage_name(Dwarf_Die *die);
Dwarf_Die *die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);

static inline int die_declaring_line(Dwarf_Die *die)
{
	return (int)(die_number(die, DW_AT_decl_line, 0) & INT32_MAX / 2);
}

/* The DIE at the end of the chain of abstract origins: the same one for every copy of a function or a variable. */
Dwarf_Die die_origin(Dwarf_Die *die);
