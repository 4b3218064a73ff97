/* From source lines to the addresses at which they start to run. */
#pragma once

#include "util/dwarf/search.h"

struct statement {
	struct code_point point;
	const char *file;
	int line, column;
	struct instance owner; /* the copy of the function that the line is written in */
	bool may_be_copy; /* of an earlier one; or else it only returns to that line, which the table does not tell */
};

typedef VECTOR(struct statement) statement_vector;

/* Whether two spellings can name one file: the shorter is the end of the longer. */
bool source_path_matches(const char *a, const char *b);

/*
 * Appends, for the code of one out-of-line function, where each line of `file` starts: once for each copy that the
 * compiler made of it, however many statements the line holds. They come in the order of their addresses.
 */
void statements_in_function(struct dwarf_search *debug, Dwarf_Die *function, const char *file,
			    statement_vector *statements);
/* The same for the lines from `first` to `last`, in any function of the unit. */
void statements_in_unit(struct dwarf_search *debug, Dwarf_Die *unit, const char *file, int first, int last,
			statement_vector *statements);
/* Appends every statement that starts at the address, in order. */
void statements_at(struct dwarf_search *debug, Dwarf_Die *function, uint64_t address, statement_vector *statements);

/* The address after the prologue, or 0 where the line table does not tell. */
uint64_t function_body_start(struct dwarf_search *debug, Dwarf_Die *function, uint64_t entry);
