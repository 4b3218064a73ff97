#include "util/dwarf/location.h"

#include <dwarf.h>

#include "tests/unit/unit.h"

static struct location_piece evaluated(const Dwarf_Op *operations, size_t count, uint64_t start, uint64_t size)
{
	struct location location;
	location_evaluate(operations, count, NULL, &(struct location_context){ 0 }, &location);
	return location_select(&location, start, size);
}

#define SELECT(start, size, ...)                                                                                       \
	evaluated((Dwarf_Op[]){ __VA_ARGS__ }, ARRAY_SIZE(((Dwarf_Op[]){ __VA_ARGS__ })), start, size)

static void test_a_value_is_not_an_address(void **state)
{
	struct location_piece piece = SELECT(0, 8, { DW_OP_breg3, 16 });
	assert_int_equal(piece.kind, PIECE_IN_MEMORY);
	piece = SELECT(0, 8, { DW_OP_breg3, 16 }, { DW_OP_stack_value });
	assert_int_equal(piece.kind, PIECE_IS_VALUE);
	assert_int_equal(piece.value.offset, 16);
	assert_int_equal(piece.value.load_count, 0);
	assert_ptr_equal(SELECT(0, 4, { DW_OP_breg4 }, { DW_OP_lit1 }, { DW_OP_shl }, { DW_OP_stack_value }).reason,
			 location_computed);
}

static void test_pieces(void **state)
{
#define THREE_PIECES                                                                                                   \
	{ DW_OP_reg5 }, { DW_OP_piece, 8 }, { DW_OP_piece, 4 }, { DW_OP_breg7, 8 },                                    \
	{                                                                                                              \
		DW_OP_piece, 8                                                                                         \
	}
	struct location_piece piece = SELECT(4, 4, THREE_PIECES);
	assert_int_equal(piece.kind, PIECE_IS_VALUE);
	assert_int_equal(piece.start, 4);
	assert_ptr_equal(SELECT(8, 4, THREE_PIECES).reason, location_optimized_out);
	assert_int_equal(SELECT(14, 2, THREE_PIECES).value.offset, 10);
	assert_int_equal(SELECT(4, 8, THREE_PIECES).kind, PIECE_MISSING);
	assert_int_equal(SELECT(20, 1, THREE_PIECES).kind, PIECE_MISSING);
}

static void test_narrow_values(void **state)
{
#define LOW_HALF { DW_OP_breg1 }, { DW_OP_const4u, UINT32_MAX }, { DW_OP_and }, { DW_OP_stack_value }
	assert_int_equal(SELECT(0, 4, LOW_HALF).kind, PIECE_IS_VALUE);
	assert_int_equal(SELECT(0, 8, LOW_HALF).kind, PIECE_MISSING);
	assert_int_equal(SELECT(0, 1, { DW_OP_breg1 }, { DW_OP_deref_size, 4 }).kind, PIECE_MISSING);
}

static void test_endless_loop(void **state)
{
	assert_int_equal(SELECT(0, 8, { DW_OP_skip, (uint16_t)-3 }).kind, PIECE_MISSING);
}

/* A made-up process. */
static uint64_t register_value(uint64_t number)
{
	return unit_random(&number);
}

static uint64_t memory_at(uint64_t address)
{
	return ~unit_random(&address);
}

/* Appends a random expression, and gives its value in that process. */
static uint64_t generate(uint64_t *seed, int depth, Dwarf_Op **next)
{
	uint64_t number = unit_random(seed) % 300 - 20, choice = unit_random(seed) % (depth ? 9 : 2);
	if (choice < 2) {
		*(*next)++ = (Dwarf_Op){ choice ? DW_OP_breg0 + number % 16 : DW_OP_consts, number };
		return number + (choice ? register_value(number % 16) : 0);
	}
	uint64_t left = generate(seed, depth - 1, next);
	if (choice == 2) {
		*(*next)++ = (Dwarf_Op){ DW_OP_deref };
		return memory_at(left);
	}
	uint64_t right = generate(seed, depth - 1, next);
	const struct {
		uint8_t operation;
		uint64_t result;
	} results[] = { { DW_OP_plus, left + right }, { DW_OP_minus, left - right },
			{ DW_OP_mul, left * right },  { DW_OP_and, left & right },
			{ DW_OP_xor, left ^ right },  { DW_OP_lt, (int64_t)left < (int64_t)right } };
	*(*next)++ = (Dwarf_Op){ results[choice - 3].operation };
	return results[choice - 3].result;
}

static void test_what_is_not_refused_is_right(void **state)
{
	uint64_t seed = 1;
	int accepted = 0;
	for (int round = 0; round < 20000; round++) {
		Dwarf_Op operations[32], *next = operations;
		uint64_t truth = generate(&seed, 3, &next);
		*next++ = (Dwarf_Op){ DW_OP_stack_value };
		struct location_piece piece = evaluated(operations, next - operations, 0, 8);
		if (piece.kind == PIECE_MISSING)
			continue;
		uint64_t value = piece.value.base == BASE_REGISTER ? register_value(piece.value.number) : 0;
		for (unsigned i = 0; i < piece.value.load_count; i++)
			value = memory_at(value + piece.value.loads[i]);
		assert_int_equal(value + piece.value.offset, truth);
		accepted++;
	}
	assert_in_range(accepted, 4000, 16000);
}

UNIT_SUITE(location, cmocka_unit_test(test_a_value_is_not_an_address), cmocka_unit_test(test_pieces),
	   cmocka_unit_test(test_narrow_values), cmocka_unit_test(test_endless_loop),
	   cmocka_unit_test(test_what_is_not_refused_is_right))
