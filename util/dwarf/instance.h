/* The copies of a function in the code: out of line, cloned or inlined. */
#pragma once

#include "util/base/vector.h"
#include "util/dwarf/die.h"
#include "util/dwarf/location.h"

struct instance {
	Dwarf_Die die;	    /* a subprogram or an inlined subroutine */
	Dwarf_Die function; /* the out-of-line function that holds its code: `die` itself, unless that is inlined */
	struct code_point entry;
	unsigned depth;	       /* 0 unless it is inlined */
	bool entry_is_a_guess; /* it is inlined, and `entry` is merely where its first range starts */
	bool is_rest;	       /* gcc split the function in two and inlined this second half: no call starts here */
};

typedef VECTOR(struct instance) instance_vector;

typedef bool instance_filter(Dwarf_Die *die, const void *context);

/* Both append in the order of the DIEs, so that a copy comes before those inlined in it. `wanted` may be NULL. */
void instances_in_unit(Dwarf_Die *unit, bool with_inlined, instance_filter *wanted, const void *context,
		       instance_vector *instances);
void instances_in_function(Dwarf_Die *function, instance_vector *instances);

/* The innermost copy of any function at the address. */
bool instance_at(Dwarf_Die *unit, uint64_t address, struct instance *instance);

struct variable {
	const char *name;
	Dwarf_Die die;
	enum {
		VARIABLE_PARAMETER,
		VARIABLE_LOCAL,
		VARIABLE_GLOBAL,
	} scope;
};

typedef VECTOR(struct variable) variable_vector;

/* Appends what the source can name at an address: parameters in order, then locals that no inner one hides. */
void instance_variables(const struct instance *instance, uint64_t address, variable_vector *variables);
/* Appends the variables outside functions that the instance's unit defines or declares. */
void instance_globals(const struct instance *instance, variable_vector *variables);
