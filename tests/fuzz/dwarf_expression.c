/* DWARF expressions, as the locations of variables and as rules for unwinding. libdw decodes them, so this does not. */
#include <dwarf.h>

#include "tests/fuzz/fuzz.h"
#include "util/base/cursor.h"
#include "util/dwarf/location.h"
#include "util/unwind/expression.h"

enum {
	MOST_OPERATIONS = 64,
	OPERATION_SIZE = 3, /* that of a branch, so that one can land on any operation */
};

static void locate(const Dwarf_Op *operations, size_t count)
{
	struct location location;
	location_evaluate(operations, count, NULL, &(struct location_context){ 0 }, &location);
	for (uint64_t start = 0; start < 24; start += 4) {
		struct location_piece piece = location_select(&location, start, 4);
		fuzz_require(piece.kind == PIECE_MISSING ? piece.reason != NULL : piece.start <= 4);
	}
}

static void evaluate_as_rule(const Dwarf_Op *operations, size_t count, struct span stack)
{
	struct cfi_operation converted[MOST_OPERATIONS];
	for (size_t i = 0; i < count; i++)
		converted[i] = (struct cfi_operation){ operations[i].number, operations[i].number2,
						       operations[i].offset, operations[i].atom };
	const struct arch *const arches[] = { &arch_x86_64, &arch_arm };
	for (size_t i = 0; i < ARRAY_SIZE(arches); i++) {
		struct frame_state state = { arches[i], stack, .known = 0xff };
		uint64_t value, frame_address = 8;
		expression_evaluate((struct cfi_expression){ converted, count }, &state, i ? NULL : &frame_address,
				    &value);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Dwarf_Op operations[MOST_OPERATIONS];
	size_t count = 0;
	for (struct cursor input = cursor_over(data, size, false); cursor_left(&input) && count < MOST_OPERATIONS;
	     count++) {
		Dwarf_Op *operation = &operations[count];
		operation->atom = cursor_u8(&input);
		operation->number = cursor_sleb128(&input);
		operation->number2 = operation->atom == DW_OP_bregx || operation->atom == DW_OP_bit_piece
					     ? cursor_sleb128(&input)
					     : 0;
		operation->offset = count * OPERATION_SIZE;
	}
	locate(operations, count);
	evaluate_as_rule(operations, count, (struct span){ data, size });
	return 0;
}
