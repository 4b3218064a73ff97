/*
 * Searches of a whole file's DWARF by name. Distributions ship no index of names, and parsing a kernel's units takes
 * seconds, so a unit is parsed only if its bytes hold the name or a reference to it.
 */
#pragma once

#include "util/base/hash.h"
#include "util/dwarf/instance.h"
#include "util/dwarf/lines.h"

typedef VECTOR(Dwarf_Die) die_vector;

/* Zero it, and set `file`. Not thread-safe, though a search uses threads. */
struct dwarf_search {
	struct debug_file *file;
	/* Private. */
	VECTOR(struct searched_unit) units;
	struct intmap line_tables; /* by unit */
	bool surveyed;
	bool has_other_strings; /* in a dwz file or in .dwo files */
};

void dwarf_search_deinit(struct dwarf_search *search);
struct span dwarf_search_section(struct dwarf_search *search, const char *name);

/* The line table of a DIE's unit, which is read once. It is empty if there is none. */
struct line_table *dwarf_search_lines(struct dwarf_search *search, const Dwarf_Die *die);
/* The path of the file that declares a DIE, or NULL. */
const char *dwarf_search_declaring_file(struct dwarf_search *search, Dwarf_Die *die);

bool dwarf_search_unit_at(struct dwarf_search *search, uint64_t address, Dwarf_Die *unit);

/*
 * Appends the instances that pass the filter, unit by unit, and once for each entry that gcc marks. `name` is what
 * their DW_AT_name must be, template arguments aside, or NULL if it can be anything. The filter is called from several
 * threads.
 */
void dwarf_search_instances(struct dwarf_search *search, const char *name, bool with_inlined, instance_filter *wanted,
			    const void *context, instance_vector *instances);
/* The same within one unit. */
void dwarf_search_unit(const struct dwarf_search *search, Dwarf_Die *unit, bool with_inlined, instance_filter *wanted,
		       const void *context, instance_vector *instances);
/* False if the table of strings shows that no name passes `is_wanted`, apart from short names and others' tails. */
bool dwarf_search_may_hold(struct dwarf_search *search, bool (*is_wanted)(const char *context, const char *name),
			   const char *context);
/* Appends the entries outside functions and types, such as structs and variables, that have the name and pass. */
void dwarf_search_top_level(struct dwarf_search *search, const char *name, instance_filter *wanted,
			    die_vector *entries);
/* Appends the units that may have code from a source file. */
void dwarf_search_units_using(struct dwarf_search *search, const char *path, die_vector *units);
