/*
 * Where a variable is at one instruction, worked out before the program runs. An expression is evaluated over
 * symbolic values of the one shape that a probe can fetch: a register or a number, a chain of loads, and an offset.
 * What does not reduce to that is reported as missing, with the reason, and is never approximated.
 */
#pragma once

#include <elfutils/libdw.h>
#include <limits.h>

#include "util/base/compiler.h"

enum {
	VALUE_MAX_LOADS = 12,
	LOCATION_MAX_PIECES = 16,
};

/* *(*(base + loads[0]) + loads[1]) + offset, for two loads. */
struct symbolic_value {
	enum {
		BASE_ZERO,
		BASE_FILE,     /* where the file's address 0 is loaded */
		BASE_REGISTER, /* `number` is DWARF's */
		BASE_ARGUMENT, /* the function's argument `number`, counted from 1 */
		BASE_RETURN_VALUE,
	} base;
	unsigned number;
	uint64_t loads[VALUE_MAX_LOADS];
	unsigned load_count;
	uint32_t user_loads; /* one bit for each load from user memory */
	uint64_t offset;
	unsigned lost_bytes; /* this many high bytes of the 8 are not the value's */
};

/* Replaces the value by what it points to. Fails if the chain is full or the pointer is not whole. */
bool symbolic_value_load(struct symbolic_value *value, bool from_user) MUST_CHECK;

/* Some bytes of a variable. */
struct location_piece {
	enum {
		PIECE_MISSING,
		PIECE_IN_MEMORY, /* `value` is their address */
		PIECE_IS_VALUE,
	} kind;
	struct symbolic_value value;
	const char *reason;   /* why they are missing; follows "it is" */
	uint64_t start, size; /* within the variable; the size is UINT64_MAX for the whole of it */
};

struct location {
	struct location_piece pieces[LOCATION_MAX_PIECES];
	unsigned count;
	bool needs_prologue; /* it holds only once the function has set up its frame */
};

extern const char location_optimized_out[], location_computed[];

/* Each makes the location one piece. */
void location_set_missing(struct location *location, const char *reason);
void location_set_in_memory(struct location *location, struct symbolic_value address);
void location_set_value(struct location *location, struct symbolic_value value);

/* Several statements can share an address. A view counts them, and a variable can differ between them. */
struct code_point {
	uint64_t address;
	unsigned view;
};

/* After every statement without code of its own. */
#define LAST_VIEW UINT_MAX

struct location_context {
	struct code_point point;
	Dwarf_Die *function;		/* the out-of-line one, whose frame this is; may be NULL */
	bool at_entry;			/* of that function */
	bool at_inlined_entry;		/* of the copy that the variable belongs to */
	uint64_t callee_saved;		/* one bit for each DWARF register */
	struct span lists_v4, lists_v5; /* .debug_loc and .debug_loclists, which hold the views; may be empty */
	/* The canonical frame address as a register and an offset. */
	bool (*frame_address)(void *source, uint64_t address, struct symbolic_value *value);
	void *source;
};

/* `attribute` owns the operations. It is NULL for those that no file holds. */
void location_evaluate(const Dwarf_Op *operations, size_t count, Dwarf_Attribute *attribute,
		       const struct location_context *context, struct location *location);
void location_of_variable(Dwarf_Die *variable, const struct location_context *context, struct location *location);
/* The piece that holds these bytes of the variable. In the result, `start` is their position in a PIECE_IS_VALUE. */
struct location_piece location_select(const struct location *location, uint64_t start, uint64_t size);
