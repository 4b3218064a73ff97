#include "util/unwind/expression.h"

#include <dwarf.h>

enum {
	MOST_STEPS = 256 /* branches can loop */
};

struct machine_stack {
	uint64_t values[32];
	size_t depth;
	enum step outcome; /* a failure sticks */
};

static void fail(struct machine_stack *stack, enum step outcome)
{
	if (stack->outcome == STEP_DONE)
		stack->outcome = outcome;
}

static void push(struct machine_stack *stack, uint64_t value)
{
	if (stack->depth == ARRAY_SIZE(stack->values))
		fail(stack, STEP_FAILED);
	else
		stack->values[stack->depth++] = value;
}

static uint64_t peek(struct machine_stack *stack, uint64_t below_top)
{
	if (below_top < stack->depth)
		return stack->values[stack->depth - 1 - below_top];
	fail(stack, STEP_FAILED);
	return 0;
}

static uint64_t pop(struct machine_stack *stack)
{
	uint64_t value = peek(stack, 0);
	stack->depth -= stack->depth > 0;
	return value;
}

static void push_register(struct machine_stack *stack, const struct frame_state *state, uint64_t number,
			  uint64_t offset)
{
	if (state_knows(state, number))
		push(stack, state->registers[number] + offset);
	else
		fail(stack, STEP_FAILED);
}

static void dereference(struct machine_stack *stack, const struct frame_state *state, uint64_t size)
{
	uint64_t address = pop(stack), word = 0;
	if (!state_read(state, address, &word))
		fail(stack, state_miss(state, address));
	push(stack, size < 8 ? word & (BIT(8 * size) - 1) : word);
}

static void run_binary(struct machine_stack *stack, uint32_t code)
{
	uint64_t b = pop(stack), a = pop(stack);
	int order = COMPARE((int64_t)a, (int64_t)b);
	/* clang-format off */
	switch (code) {
	case DW_OP_plus:  push(stack, a + b); break;
	case DW_OP_minus: push(stack, a - b); break;
	case DW_OP_mul:   push(stack, a * b); break;
	case DW_OP_and:   push(stack, a & b); break;
	case DW_OP_or:    push(stack, a | b); break;
	case DW_OP_xor:   push(stack, a ^ b); break;
	case DW_OP_shl:   push(stack, b < 64 ? a << b : 0); break;
	case DW_OP_shr:   push(stack, b < 64 ? a >> b : 0); break;
	case DW_OP_shra:  push(stack, (int64_t)a >> MIN(b, 63)); break;
	case DW_OP_eq:    push(stack, order == 0); break;
	case DW_OP_ne:    push(stack, order != 0); break;
	case DW_OP_lt:    push(stack, order < 0); break;
	case DW_OP_le:    push(stack, order <= 0); break;
	case DW_OP_gt:    push(stack, order > 0); break;
	case DW_OP_ge:    push(stack, order >= 0); break;
	case DW_OP_swap:  push(stack, b); push(stack, a); break;
	default:          fail(stack, STEP_FAILED);
	}
	/* clang-format on */
}

static void run(struct machine_stack *stack, const struct cfi_operation *operation, const struct frame_state *state)
{
	/* clang-format off */
	switch (operation->code) {
	case DW_OP_lit0 ... DW_OP_lit31:     push(stack, operation->code - DW_OP_lit0); break;
	case DW_OP_const1u ... DW_OP_consts: push(stack, operation->operand); break;
	case DW_OP_breg0 ... DW_OP_breg31:   push_register(stack, state, operation->code - DW_OP_breg0, operation->operand); break;
	case DW_OP_bregx:       push_register(stack, state, operation->operand, operation->second_operand); break;
	case DW_OP_regx:        push_register(stack, state, operation->operand, 0); break;
	case DW_OP_deref:       dereference(stack, state, 8); break;
	case DW_OP_deref_size:  dereference(stack, state, operation->operand); break;
	case DW_OP_dup:         push(stack, peek(stack, 0)); break;
	case DW_OP_over:        push(stack, peek(stack, 1)); break;
	case DW_OP_pick:        push(stack, peek(stack, operation->operand)); break;
	case DW_OP_drop:        pop(stack); break;
	case DW_OP_neg:         push(stack, -pop(stack)); break;
	case DW_OP_not:         push(stack, ~pop(stack)); break;
	case DW_OP_plus_uconst: push(stack, pop(stack) + operation->operand); break;
	case DW_OP_nop:         break;
	default:                run_binary(stack, operation->code);
	}
	/* clang-format on */
}

/* The operation that a branch leads to. Past the last one, the expression ends. */
static size_t branch_target(struct cfi_expression expression, const struct cfi_operation *branch)
{
	const uint32_t branch_size = 3;
	int64_t position = (int64_t)branch->position + branch_size + (int16_t)branch->operand;
	size_t index = 0;
	/* The operation that libdw puts first to push the CFA has the position -1. */
	while (index < expression.count && (int32_t)expression.operations[index].position < position)
		index++;
	return index;
}

enum step expression_evaluate(struct cfi_expression expression, const struct frame_state *state, const uint64_t *cfa,
			      uint64_t *value)
{
	struct machine_stack stack = { .outcome = STEP_DONE };
	for (size_t next = 0, steps = 0; next < expression.count && stack.outcome == STEP_DONE; steps++) {
		const struct cfi_operation *operation = &expression.operations[next++];
		if (steps == MOST_STEPS)
			return STEP_FAILED;
		if (operation->code == DW_OP_call_frame_cfa && cfa)
			push(&stack, *cfa);
		else if (operation->code != DW_OP_skip && operation->code != DW_OP_bra)
			run(&stack, operation, state);
		else if (operation->code == DW_OP_skip || pop(&stack))
			next = branch_target(expression, operation);
	}
	*value = pop(&stack) & (state->arch->word_size == 8 ? UINT64_MAX : UINT32_MAX);
	return stack.outcome;
}
