#include "util/unwind/state.h"

#include "util/unwind/expression.h"

/* No stack has a frame this large: a "frame pointer" so far away holds something else. */
#define LARGEST_FRAME (UINT64_C(64) << 20)

bool state_init(struct frame_state *state, const struct unwind_input *input, uint64_t wanted)
{
	const struct arch *arch = input->arch;
	const struct register_set *set = input->registers;
	const struct arch *process = set->abi == PERF_SAMPLE_REGS_ABI_32 && arch->compat ? arch->compat : arch;
	const struct unwind_abi *abi = &process->unwind;
	state->arch = process;
	state->known = 0;
	state->registers[abi->frame_pointer] = 0;
	wanted |= BIT(abi->stack_pointer) | BIT(abi->frame_pointer) | BIT(abi->program_counter);
	wanted |= abi->link_register == NO_REGISTER ? 0 : BIT(abi->link_register);

	const unaligned_u64 *value = set->values;
	uint64_t word_mask = process->word_size == 8 ? UINT64_MAX : UINT32_MAX;
	for (uint64_t left = set->abi ? set->mask : 0; left; left &= left - 1, value++) {
		unsigned number = __builtin_ctzll(left);
		int dwarf = number < process->register_count && process->registers[number].name
				    ? process->registers[number].dwarf
				    : NO_REGISTER;
		if (dwarf != NO_REGISTER && dwarf < DWARF_REGISTER_LIMIT && (wanted & BIT(dwarf)))
			state_set(state, dwarf, *value & word_mask);
	}
	if (!state_knows(state, abi->stack_pointer) || !state_knows(state, abi->program_counter))
		return false;
	state->stack = input->stack;
	state->stack_start = state->registers[abi->stack_pointer];
	return true;
}

static enum step find_cfa(const struct frame_state *state, const struct cfi_row *row, uint64_t *cfa)
{
	const int frame_pointer = state->arch->unwind.frame_pointer;
	if (row->cfa_register == NO_REGISTER)
		return expression_evaluate(row->cfa_expression, state, NULL, cfa);
	if (state_knows(state, row->cfa_register))
		*cfa = state->registers[row->cfa_register] + row->cfa_offset;
	else if (row->has_frame_record && state_knows(state, frame_pointer))
		*cfa = state->registers[frame_pointer] - row->frame_pointer_offset;
	else
		return STEP_FAILED;
	return STEP_DONE;
}

static enum step apply_rule(const struct frame_state *state, const struct cfi_rule *rule, uint64_t cfa, uint64_t *value)
{
	uint64_t slot = cfa + rule->offset;
	if (rule->kind != CFI_SAVED_AT_OFFSET) {
		enum step step = expression_evaluate(rule->expression, state, &cfa, value);
		if (step != STEP_DONE || rule->kind == CFI_VALUE_OF_EXPRESSION)
			return step;
		slot = *value;
	}
	/* As in step_simple(): it has been popped already. */
	if (slot < state->stack_start && state_knows(state, rule->number) &&
	    rule->number != state->arch->unwind.program_counter) {
		*value = state->registers[rule->number];
		return STEP_DONE;
	}
	return state_read(state, slot, value) ? STEP_DONE : state_miss(state, slot);
}

enum step step_general(struct frame_state *state, const struct cfi_row *row)
{
	const struct unwind_abi *abi = &state->arch->unwind;
	uint64_t cfa;
	enum step step = find_cfa(state, row, &cfa);
	if (step != STEP_DONE)
		return step;

	struct frame_state caller = *state;
	caller.known &= abi->callee_saved | (row->return_register == abi->link_register ? BIT(abi->link_register) : 0);
	state_set(&caller, abi->stack_pointer, cfa);
	for (uint32_t i = 0; i < row->rule_count; i++) {
		const struct cfi_rule *rule = &row->rules[i];
		uint64_t value;
		step = apply_rule(state, rule, cfa, &value);
		if (step == STEP_DONE)
			state_set(&caller, rule->number, value);
		else if (rule->number == row->return_register)
			return step;
		else
			caller.known &= ~BIT(rule->number);
	}
	if (!state_knows(&caller, row->return_register))
		return STEP_FAILED;
	caller.known &= ~BIT(row->return_register);
	state_set(&caller, abi->program_counter, caller.registers[row->return_register]);
	*state = caller;
	return STEP_DONE;
}

enum step step_frame_pointer(struct frame_state *state)
{
	const struct unwind_abi *abi = &state->arch->unwind;
	if (!abi->frame_records || !state_knows(state, abi->frame_pointer))
		return STEP_FAILED;
	uint64_t record = state->registers[abi->frame_pointer], word = state->arch->word_size;
	/* Without a stack pointer, the register still holds the last one known, which is no higher. */
	if (record % word || record - state->registers[abi->stack_pointer] > LARGEST_FRAME)
		return STEP_FAILED;
	uint64_t frame_pointer, return_address;
	if (!state_read(state, record, &frame_pointer) || !state_read(state, record + word, &return_address))
		return state_miss(state, record);

	/* Only where calls push does the record lie at the top of the frame. */
	state->known = abi->link_register == NO_REGISTER ? BIT(abi->stack_pointer) : 0;
	state->registers[abi->stack_pointer] = record + 2 * word;
	state_set(state, abi->frame_pointer, frame_pointer);
	state_set(state, abi->program_counter, return_address);
	return STEP_DONE;
}
