/* A thread part of the way up its stack, and the steps from a frame to its caller. For util/unwind only. */
#pragma once

#include "util/dwarf/cfi.h"
#include "util/unwind/unwind.h"

struct frame_state {
	const struct arch *arch;
	struct span stack;
	uint64_t stack_start; /* the address of the copy's first byte */
	uint64_t known;	      /* one bit for each register that has a value */
	uint64_t registers[DWARF_REGISTER_LIMIT];
};

enum step {
	STEP_DONE, /* the state is now the caller's */
	/* The others leave the state as it was. */
	STEP_PAST_COPY,
	STEP_FAILED,
};

/* Takes the registers in `wanted` from a sample. False without a stack pointer and a program counter. */
bool state_init(struct frame_state *state, const struct unwind_input *input, uint64_t wanted);

static inline bool state_knows(const struct frame_state *state, uint64_t number)
{
	return number < DWARF_REGISTER_LIMIT && (state->known & BIT(number));
}

static inline void state_set(struct frame_state *state, int number, uint64_t value)
{
	state->registers[number] = value;
	state->known |= BIT(number);
}

static inline bool state_read(const struct frame_state *state, uint64_t address, uint64_t *word)
{
	uint64_t position = address - state->stack_start;
	if (unlikely(position >= state->stack.size || state->stack.size - position < state->arch->word_size))
		return false;
	const uint8_t *bytes = state->stack.data + position;
	*word = likely(state->arch->word_size == 8) ? *(const unaligned_u64 *)bytes : *(const unaligned_u32 *)bytes;
	return true;
}

/* What it means that an address could not be read. */
static inline enum step state_miss(const struct frame_state *state, uint64_t address)
{
	return address >= state->stack_start ? STEP_PAST_COPY : STEP_FAILED;
}

/* By a simple row. Only the stack pointer, the frame pointer and the program counter are kept. */
static inline enum step step_simple(struct frame_state *state, const struct cfi_row *row)
{
	const struct unwind_abi *abi = &state->arch->unwind;
	uint64_t cfa, return_address, frame_pointer = state->registers[abi->frame_pointer];
	if (likely(state->known & BIT(row->cfa_register)))
		cfa = state->registers[row->cfa_register] + row->cfa_offset;
	else if (row->has_frame_record && state_knows(state, abi->frame_pointer))
		cfa = frame_pointer - row->frame_pointer_offset;
	else
		return STEP_FAILED;

	if (likely(row->return_offset)) {
		if (!state_read(state, cfa + row->return_offset, &return_address))
			return state_miss(state, cfa + row->return_offset);
	} else if (state->known & BIT(row->return_register)) {
		return_address = state->registers[row->return_register];
	} else {
		return STEP_FAILED;
	}

	/* A slot below the stack pointer has been popped already, which compilers do not bother to say. */
	uint64_t slot = cfa + row->frame_pointer_offset;
	state->known &= BIT(abi->frame_pointer);
	if (row->frame_pointer_offset && slot >= state->stack_start)
		state->known =
			state_read(state, slot, &state->registers[abi->frame_pointer]) ? BIT(abi->frame_pointer) : 0;
	state_set(state, abi->stack_pointer, cfa);
	state_set(state, abi->program_counter, return_address);
	return STEP_DONE;
}

/* By any row, keeping every register. */
enum step step_general(struct frame_state *state, const struct cfi_row *row);
/* Along the frame pointer, for code without a row. */
enum step step_frame_pointer(struct frame_state *state);
