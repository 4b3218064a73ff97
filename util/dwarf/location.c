#include "util/dwarf/location.h"

#include <dwarf.h>

#include "util/base/cursor.h"
#include "util/dwarf/die.h"

const char location_optimized_out[] = "optimized out";
const char location_computed[] = "computed, not stored";
static const char malformed[] = "described by malformed debug data";

enum {
	STACK_DEPTH = 16,
	MAX_STEPS = 1000,
};

bool symbolic_value_load(struct symbolic_value *value, bool from_user)
{
	if (value->load_count == VALUE_MAX_LOADS || value->lost_bytes)
		return false;
	value->user_loads |= (uint32_t)from_user << value->load_count;
	value->loads[value->load_count++] = value->offset;
	value->offset = 0;
	return true;
}

static struct symbolic_value constant(uint64_t number)
{
	return (struct symbolic_value){ .base = BASE_ZERO, .offset = number };
}

static struct symbolic_value in_register(uint64_t number, uint64_t offset)
{
	return (struct symbolic_value){ .base = BASE_REGISTER, .number = MIN(number, UINT16_MAX), .offset = offset };
}

static bool is_constant(const struct symbolic_value *value)
{
	return value->base == BASE_ZERO && !value->load_count;
}

/* The evaluation of one piece. */
struct machine_state {
	const struct location_context *context;
	Dwarf_Attribute *attribute;
	struct symbolic_value stack[STACK_DEPTH];
	unsigned depth;
	bool is_value;
	const char *failure;
	bool is_frame_base; /* which cannot refer to itself */
	bool uses_frame_register, uses_frame_slot, uses_saved_register;
};

static void fail(struct machine_state *state, const char *reason)
{
	state->failure = state->failure ?: reason;
}

static void push(struct machine_state *state, struct symbolic_value value)
{
	if (state->depth == STACK_DEPTH)
		fail(state, location_computed);
	else
		state->stack[state->depth++] = value;
}

static struct symbolic_value peek(struct machine_state *state, uint64_t below_top)
{
	if (below_top < state->depth)
		return state->stack[state->depth - 1 - below_top];
	fail(state, malformed);
	return constant(0);
}

static struct symbolic_value pop(struct machine_state *state)
{
	struct symbolic_value top = peek(state, 0);
	state->depth -= state->depth > 0;
	return top;
}

static uint64_t pop_constant(struct machine_state *state)
{
	struct symbolic_value top = pop(state);
	if (!is_constant(&top))
		fail(state, location_computed);
	return top.offset;
}

static bool fold(uint8_t operation, uint64_t a, uint64_t b, uint64_t *result)
{
	int64_t left = (int64_t)a, right = (int64_t)b;
	switch (operation) {
	case DW_OP_and:
		return *result = a & b, true;
	case DW_OP_or:
		return *result = a | b, true;
	case DW_OP_xor:
		return *result = a ^ b, true;
	case DW_OP_mul:
		return *result = a * b, true;
	case DW_OP_div:
		return b && (*result = right == -1 ? -a : (uint64_t)(left / right), true);
	case DW_OP_mod:
		return b && (*result = a % b, true);
	case DW_OP_shl:
		return *result = b < 64 ? a << b : 0, true;
	case DW_OP_shr:
		return *result = b < 64 ? a >> b : 0, true;
	case DW_OP_shra:
		return *result = left >> MIN(b, 63), true;
	case DW_OP_eq:
	case DW_OP_ne:
		return *result = (a == b) == (operation == DW_OP_eq), true;
	case DW_OP_lt:
	case DW_OP_ge:
		return *result = (left < right) == (operation == DW_OP_lt), true;
	case DW_OP_gt:
	case DW_OP_le:
		return *result = (left > right) == (operation == DW_OP_gt), true;
	default:
		return false;
	}
}

static void apply_binary(struct machine_state *state, uint8_t operation)
{
	struct symbolic_value right = pop(state), left = pop(state);
	if (is_constant(&left) && !is_constant(&right) && (operation == DW_OP_plus || operation == DW_OP_and)) {
		struct symbolic_value other = left;
		left = right;
		right = other;
	}
	uint64_t number = right.offset;
	if (!is_constant(&right))
		fail(state, location_computed);
	else if (operation == DW_OP_plus || operation == DW_OP_minus)
		left.offset += operation == DW_OP_plus ? number : -number;
	else if (operation == DW_OP_and && !is_constant(&left) &&
		 (number == UINT8_MAX || number == UINT16_MAX || number == UINT32_MAX))
		left.lost_bytes = MAX(left.lost_bytes, (unsigned)__builtin_clzll(number) / 8);
	else if (!is_constant(&left) || !fold(operation, left.offset, number, &left.offset))
		fail(state, location_computed);
	push(state, left);
}

static void load(struct machine_state *state, uint64_t size)
{
	struct symbolic_value value = pop(state);
	if (!size || size > 8 || !symbolic_value_load(&value, false))
		fail(state, location_computed);
	value.lost_bytes = 8 - MIN(size, 8);
	push(state, value);
}

/* A conversion between integers keeps the low bytes that both types have. */
static void convert(struct machine_state *state, const Dwarf_Op *operation)
{
	struct symbolic_value value = pop(state);
	Dwarf_Die type = { 0 };
	bool is_generic = !operation->number;
	if (!is_generic && dwarf_getlocation_die(state->attribute, operation, &type))
		fail(state, malformed);
	uint64_t encoding = type.addr ? die_number(&type, DW_AT_encoding, 0) : DW_ATE_unsigned;
	uint64_t size = type.addr ? die_number(&type, DW_AT_byte_size, 0) : 8;
	if (is_constant(&value) || !size || encoding < DW_ATE_signed || encoding > DW_ATE_unsigned_char)
		fail(state, location_computed);
	value.lost_bytes = MAX(value.lost_bytes, 8 - MIN(size, 8));
	push(state, value);
}

static void push_frame_address(struct machine_state *state)
{
	const struct location_context *context = state->context;
	struct symbolic_value value = constant(0);
	if (!context->frame_address || !context->frame_address(context->source, context->point.address, &value))
		fail(state, "in a stack frame that the unwind tables do not describe");
	push(state, value);
}

static size_t run(struct machine_state *state, const Dwarf_Op *operations, size_t count, size_t first);

static void push_frame_slot(struct machine_state *state, uint64_t offset)
{
	const struct location_context *context = state->context;
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;
	if (state->is_frame_base || !dwarf_attr(context->function, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation_addr(&attribute, context->point.address, &operations, &count, 1) != 1 || !count) {
		fail(state, malformed);
		return;
	}
	struct machine_state base = { context, &attribute, .is_frame_base = true };
	run(&base, operations, count, 0);
	struct symbolic_value value = pop(&base);
	fail(state, base.failure);
	/* What lies above the frame address was put there by the caller. */
	state->uses_frame_register |= operations->atom != DW_OP_call_frame_cfa;
	state->uses_frame_slot |= (int64_t)offset < 0;
	value.offset += offset;
	push(state, value);
}

static void push_register(struct machine_state *state, uint64_t number, uint64_t offset)
{
	state->uses_saved_register |= number < 64 && state->context->callee_saved & BIT(number);
	push(state, in_register(number, offset));
}

/* A register's value on entry is known only on entry. */
static void push_entry_value(struct machine_state *state, const Dwarf_Op *operation)
{
	Dwarf_Attribute inner;
	Dwarf_Op *operations;
	size_t count;
	if (state->context->at_entry && !dwarf_getlocation_attr(state->attribute, operation, &inner) &&
	    !dwarf_getlocation(&inner, &operations, &count) && count == 1 && operations->atom >= DW_OP_reg0 &&
	    operations->atom <= DW_OP_reg31)
		push(state, in_register(operations->atom - DW_OP_reg0, 0));
	else
		fail(state, location_optimized_out);
}

static void push_bytes(struct machine_state *state, const Dwarf_Block *block)
{
	uint64_t number = 0;
	for (size_t i = MIN(block->length, 8); i--;)
		number = number << 8 | block->data[i];
	push(state, constant(number));
	state->is_value = true;
}

static void push_from_table(struct machine_state *state, const Dwarf_Op *operation)
{
	Dwarf_Attribute entry;
	Dwarf_Block block;
	Dwarf_Addr address;
	if (operation->atom == DW_OP_implicit_value &&
	    !dwarf_getlocation_implicit_value(state->attribute, operation, &block))
		push_bytes(state, &block);
	else if (!dwarf_getlocation_attr(state->attribute, operation, &entry) && !dwarf_formaddr(&entry, &address))
		push(state, (struct symbolic_value){ .base = BASE_FILE, .offset = address });
	else
		fail(state, malformed);
}

static bool apply_source(struct machine_state *state, const Dwarf_Op *operation)
{
	uint8_t atom = operation->atom;
	switch (atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(state, constant(atom - DW_OP_lit0));
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		push(state, constant(operation->number));
		return true;
	case DW_OP_addr:
		push(state, (struct symbolic_value){ .base = BASE_FILE, .offset = operation->number });
		return true;
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
	case DW_OP_implicit_value:
		push_from_table(state, operation);
		return true;
	case DW_OP_reg0 ... DW_OP_reg31:
	case DW_OP_regx:
		push_register(state, atom == DW_OP_regx ? operation->number : (uint64_t)atom - DW_OP_reg0, 0);
		state->is_value = true;
		return true;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(state, atom - DW_OP_breg0, operation->number);
		return true;
	case DW_OP_bregx:
		push_register(state, operation->number, operation->number2);
		return true;
	case DW_OP_fbreg:
		push_frame_slot(state, operation->number);
		return true;
	case DW_OP_call_frame_cfa:
		push_frame_address(state);
		return true;
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		push_entry_value(state, operation);
		return true;
	default:
		return false;
	}
}

/* Moves the top of the stack below the next `count` - 1 values. */
static void rotate(struct machine_state *state, unsigned count)
{
	struct symbolic_value top = peek(state, 0);
	peek(state, count - 1);
	if (state->failure)
		return;
	struct symbolic_value *lowest = &state->stack[state->depth - count];
	memmove(lowest + 1, lowest, (count - 1) * sizeof(*lowest));
	*lowest = top;
}

static void apply(struct machine_state *state, const Dwarf_Op *operation)
{
	uint8_t atom = operation->atom;
	uint64_t number;
	switch (atom) {
	case DW_OP_dup:
	case DW_OP_over:
	case DW_OP_pick:
		push(state, peek(state, atom == DW_OP_pick ? operation->number : atom == DW_OP_over));
		break;
	case DW_OP_drop:
		pop(state);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		rotate(state, atom == DW_OP_swap ? 2 : 3);
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		load(state, atom == DW_OP_deref ? 8 : operation->number);
		break;
	case DW_OP_plus_uconst:
		push(state, constant(operation->number));
		apply_binary(state, DW_OP_plus);
		break;
	case DW_OP_abs:
	case DW_OP_neg:
	case DW_OP_not:
		number = pop_constant(state);
		push(state, constant(atom == DW_OP_not			 ? ~number
				     : atom == DW_OP_neg || number >> 63 ? -number
									 : number));
		break;
	case DW_OP_and ... DW_OP_mul:
	case DW_OP_or ... DW_OP_plus:
	case DW_OP_shl ... DW_OP_xor:
	case DW_OP_eq ... DW_OP_ne:
		apply_binary(state, atom);
		break;
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		convert(state, operation);
		break;
	case DW_OP_stack_value:
		state->is_value = true;
		break;
	case DW_OP_nop:
		break;
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		fail(state, "thread-local");
		break;
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
	case DW_OP_GNU_parameter_ref:
	case DW_OP_GNU_uninit:
		fail(state, location_optimized_out);
		break;
	default:
		if (!apply_source(state, operation))
			fail(state, location_computed);
	}
}

static bool ends_piece(const Dwarf_Op *operation)
{
	return operation->atom == DW_OP_piece || operation->atom == DW_OP_bit_piece;
}

/* The operation that a branch goes to, or `count` for the end of the expression. */
static size_t branch_target(struct machine_state *state, const Dwarf_Op *operations, size_t count, size_t branch)
{
	enum {
		BRANCH_SIZE = 3
	};
	uint64_t offset = operations[branch].offset + BRANCH_SIZE + (int16_t)operations[branch].number;
	for (size_t i = 0; i < count; i++)
		if (operations[i].offset == offset)
			return i;
	if (offset < operations[count - 1].offset || offset >> 63)
		fail(state, malformed);
	return count;
}

/* Evaluates the piece that starts at `first`, and gives the position of its end. */
static size_t run(struct machine_state *state, const Dwarf_Op *operations, size_t count, size_t first)
{
	size_t end = first;
	while (end < count && !ends_piece(&operations[end]))
		end++;
	for (size_t next = first, steps = 0; next < end && !state->failure; steps++) {
		const Dwarf_Op *operation = &operations[next++];
		if (steps == MAX_STEPS || (state->is_value && operation->atom != DW_OP_GNU_uninit))
			fail(state, malformed);
		else if (operation->atom != DW_OP_skip && operation->atom != DW_OP_bra)
			apply(state, operation);
		else if (operation->atom == DW_OP_skip || pop_constant(state))
			next = branch_target(state, operations, count, next - 1);
	}
	return end;
}

static struct location_piece missing(const char *reason)
{
	return (struct location_piece){ .kind = PIECE_MISSING, .reason = reason, .size = UINT64_MAX };
}

static void set_whole(struct location *location, struct location_piece piece)
{
	location->pieces[0] = piece;
	location->count = 1;
	location->needs_prologue = false;
}

void location_set_missing(struct location *location, const char *reason)
{
	set_whole(location, missing(reason));
}

void location_set_in_memory(struct location *location, struct symbolic_value address)
{
	set_whole(location, (struct location_piece){ PIECE_IN_MEMORY, address, .size = UINT64_MAX });
}

void location_set_value(struct location *location, struct symbolic_value value)
{
	set_whole(location, (struct location_piece){ PIECE_IS_VALUE, value, .size = UINT64_MAX });
}

static struct location_piece result_of(struct machine_state *state)
{
	if (state->failure || !state->depth)
		return missing(state->failure ?: location_optimized_out);
	struct symbolic_value value = pop(state);
	if (!state->is_value && value.lost_bytes)
		return missing(location_computed);
	return (struct location_piece){ state->is_value ? PIECE_IS_VALUE : PIECE_IN_MEMORY, value, .size = UINT64_MAX };
}

/* `is_home` marks a parameter's only location, to which the prologue moves it. */
static void evaluate(const Dwarf_Op *operations, size_t count, Dwarf_Attribute *attribute,
		     const struct location_context *context, bool is_home, struct location *location)
{
	location->count = 0;
	location->needs_prologue = false;
	uint64_t bits_before = 0;
	for (size_t next = 0; next < count && location->count < LOCATION_MAX_PIECES; next++) {
		struct machine_state state = { context, attribute };
		next = run(&state, operations, count, next);
		struct location_piece piece = result_of(&state);
		location->needs_prologue |=
			state.uses_frame_register || (is_home && (state.uses_frame_slot || state.uses_saved_register));
		if (next < count) {
			const Dwarf_Op *end = &operations[next];
			uint64_t bits = MIN(end->number, UINT32_MAX) * (end->atom == DW_OP_piece ? 8 : 1);
			if ((bits | bits_before) % 8 || (end->atom == DW_OP_bit_piece && end->number2))
				piece = missing(location_computed);
			piece.start = bits_before / 8;
			piece.size = bits / 8;
			bits_before += bits;
		} else if (location->count) {
			break;
		}
		location->pieces[location->count++] = piece;
	}
}

void location_evaluate(const Dwarf_Op *operations, size_t count, Dwarf_Attribute *attribute,
		       const struct location_context *context, struct location *location)
{
	evaluate(operations, count, attribute, context, false, location);
}

static void read_constant(Dwarf_Attribute *attribute, struct location *location)
{
	struct machine_state state = { .is_value = true };
	Dwarf_Block block;
	Dwarf_Word number;
	if (!dwarf_formblock(attribute, &block))
		push_bytes(&state, &block);
	else if (!dwarf_formudata(attribute, &number))
		push(&state, constant(number));
	location->pieces[location->count++] = result_of(&state);
}

/* The pairs of views that go with the entries of a location list. Reading gives zeroes if there are none. */
static struct cursor views_of(Dwarf_Die *variable, const struct location_context *context)
{
	Dwarf_Attribute attribute;
	Dwarf_Half version;
	uint8_t unit_type, offset_size;
	if (!dwarf_attr(variable, DW_AT_GNU_locviews, &attribute) || attribute.form != DW_FORM_sec_offset ||
	    dwarf_cu_info(variable->cu, &version, &unit_type, NULL, NULL, NULL, NULL, &offset_size) ||
	    unit_type == DW_UT_split_compile)
		return cursor_over(NULL, 0, false);
	struct span lists = version < 5 ? context->lists_v4 : context->lists_v5;
	struct cursor views = cursor_over(lists.data, lists.size, false);
	/* libdw decodes a section offset only for the attributes that it knows. */
	attribute.code = DW_AT_location;
	Dwarf_Word offset;
	cursor_seek(&views, dwarf_formudata(&attribute, &offset) ? UINT64_MAX : offset);
	return views;
}

static bool is_before(struct code_point a, struct code_point b)
{
	return a.address < b.address || (a.address == b.address && a.view < b.view);
}

/* Inlined code can bind a parameter just after its entry, before its first statement. A clone can take longer. */
static bool is_bound_on_entry(const struct location_context *context, struct code_point start)
{
	struct code_point point = context->point;
	return start.address == point.address &&
	       ((context->at_entry && !point.view) ||
		(context->at_inlined_entry && start.view && start.view - 1 == point.view));
}

void location_of_variable(Dwarf_Die *variable, const struct location_context *context, struct location *location)
{
	location->count = 0;
	location->needs_prologue = false;
	Dwarf_Attribute attribute;
	if (!dwarf_attr(variable, DW_AT_location, &attribute) &&
	    dwarf_attr_integrate(variable, DW_AT_const_value, &attribute)) {
		read_constant(&attribute, location);
		return;
	}
	if (!dwarf_attr_integrate(variable, DW_AT_location, &attribute))
		return;
	bool is_parameter = dwarf_tag(variable) == DW_TAG_formal_parameter;
	struct cursor views = views_of(variable, context);
	struct code_point point = context->point;
	if (!cursor_left(&views))
		point.view = LAST_VIEW;
	Dwarf_Op *operations;
	size_t count;
	Dwarf_Addr base, low, high;
	for (ptrdiff_t next = 0;
	     (next = dwarf_getlocations(&attribute, next, &base, &low, &high, &operations, &count)) > 0;) {
		struct code_point start = { low, cursor_uleb128(&views) }, end = { high, cursor_uleb128(&views) };
		if ((is_parameter && is_bound_on_entry(context, start)) ||
		    (!is_before(point, start) && is_before(point, end))) {
			bool everywhere = !low && high == (Dwarf_Addr)-1;
			evaluate(operations, count, &attribute, context, is_parameter && everywhere, location);
			return;
		}
	}
}

struct location_piece location_select(const struct location *location, uint64_t start, uint64_t size)
{
	for (unsigned i = 0; i < location->count; i++) {
		struct location_piece piece = location->pieces[i];
		uint64_t skipped = start - piece.start;
		if (start < piece.start || skipped >= piece.size)
			continue;
		if (piece.kind != PIECE_MISSING && size > piece.size - skipped)
			return missing("split over several places");
		if (piece.kind == PIECE_IN_MEMORY) {
			piece.value.offset += skipped;
			skipped = 0;
		} else if (piece.kind == PIECE_IS_VALUE && (size > 8 || skipped + size > 8 - piece.value.lost_bytes)) {
			return missing(location_computed);
		}
		piece.start = skipped;
		piece.size = size;
		return piece;
	}
	return missing(location_optimized_out);
}
