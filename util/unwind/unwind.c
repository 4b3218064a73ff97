#include "util/unwind/unwind.h"

#include "util/base/hash.h"
#include "util/base/memory.h"
#include "util/base/text.h"
#include "util/elf/disassembler.h"
#include "util/unwind/libunwind.h"
#include "util/unwind/state.h"
#include "util/unwind/stubs.h"

enum {
	CACHED_ROWS = 1 << 14
};

struct cached_row {
	const struct binary *binary;
	uint64_t offset;
	const struct cfi_row *row;
};

struct unwinder {
	struct libunwind *libunwind;	   /* if that is the style */
	struct disassembler *disassembler; /* made on first use */
	struct intmap instructions;	   /* for precise samples: a hash of the place to its flow and size */

	/* The last two mappings found in `space`. Most stacks go back and forth between two binaries. */
	const struct address_space *space;
	const struct mapping *recent[2];

	uint32_t count;
	struct unwound_frame frames[UNWIND_MOST_FRAMES];
	struct cached_row rows[CACHED_ROWS];
};

struct error *option_unwind_style(void *target, const char *value, bool negated)
{
	auto_free char *copy = xstrdup(value);
	const char *name = text_trim(copy);
	if (strcasecmp(name, "libdw") != 0 && strcasecmp(name, "libunwind") != 0)
		return error_new("'%s' is neither libdw nor libunwind", value);
	*(enum unwind_style *)target = strcasecmp(name, "libdw") == 0 ? UNWIND_LIBDW : UNWIND_LIBUNWIND;
	return NULL;
}

struct error *unwind_check_style(enum unwind_style style, const struct arch *arch)
{
	return style == UNWIND_LIBUNWIND ? libunwind_check(arch) : NULL;
}

struct unwinder *unwinder_new(enum unwind_style style)
{
	struct unwinder *unwinder = xnew(struct unwinder);
	if (style == UNWIND_LIBUNWIND)
		unwinder->libunwind = libunwind_new();
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	libunwind_free(unwinder->libunwind);
	disassembler_free(unwinder->disassembler);
	intmap_deinit(&unwinder->instructions);
	free(unwinder);
}

static inline bool holds(const struct mapping *mapping, uint64_t address)
{
	return mapping && address - mapping->start < mapping->end - mapping->start;
}

/* The mapping of code at the address, or NULL. */
static inline const struct mapping *find_code(struct unwinder *unwinder, uint64_t address)
{
	if (likely(holds(unwinder->recent[0], address)))
		return unwinder->recent[0];
	const struct mapping *mapping = unwinder->recent[1];
	if (!holds(mapping, address))
		mapping = space_find(unwinder->space, address);
	if (!mapping || !mapping->executable)
		return NULL;
	unwinder->recent[1] = unwinder->recent[0];
	return unwinder->recent[0] = mapping;
}

static const struct cfi_row *look_up_row(struct binary *binary, uint64_t offset, const struct arch *arch)
{
	if (cfi_arch(binary) != arch)
		return NULL;
	/* The table for arm64's signal trampoline, where there is one, leaves out the interrupted function. */
	const struct cfi_row *row = cfi_find(binary, offset);
	return row && !row->is_signal ? row : stub_row(binary, offset) ?: row;
}

static inline const struct cfi_row *find_row(struct unwinder *unwinder, const struct mapping *mapping, uint64_t address,
					     const struct arch *arch)
{
	uint64_t offset = address - mapping->bias;
	struct cached_row *cached = &unwinder->rows[hash_word(offset ^ (uintptr_t)mapping->binary) % CACHED_ROWS];
	if (unlikely(cached->binary != mapping->binary || cached->offset != offset))
		*cached = (struct cached_row){ mapping->binary, offset, look_up_row(mapping->binary, offset, arch) };
	return cached->row;
}

/* Where in the kernel's chain lies the return address of a frame record, or 0 if its walk did not get there. */
static uint32_t position_in_chain(const struct unwind_input *input, const struct frame_state *innermost,
				  uint64_t record)
{
	const struct arch *arch = innermost->arch;
	uint64_t walked = innermost->registers[arch->unwind.frame_pointer];
	for (uint32_t position = 1; position < input->chain_count; position++) {
		if (walked == record)
			return position;
		uint64_t return_address;
		if (!state_read(innermost, walked + arch->word_size, &return_address) ||
		    ((return_address ^ input->chain[position]) & arch->unwind.code_mask) ||
		    !state_read(innermost, walked, &walked))
			break;
	}
	return 0;
}

/* Goes on from a frame whose record lies past the end of the copy. */
static void follow_chain(struct unwinder *unwinder, const struct unwind_input *input, const struct frame_state *state)
{
	const struct arch *arch = state->arch;
	struct frame_state innermost;
	if (!state_knows(state, arch->unwind.frame_pointer) || !state_init(&innermost, input, 0))
		return;
	uint32_t position = position_in_chain(input, &innermost, state->registers[arch->unwind.frame_pointer]);
	for (; position && position < input->chain_count && unwinder->count < UNWIND_MOST_FRAMES; position++) {
		uint64_t address = input->chain[position] & arch->unwind.code_mask;
		const struct mapping *mapping = find_code(unwinder, address - 1);
		if (!mapping)
			return;
		const struct cfi_row *row = find_row(unwinder, mapping, address - 1, arch);
		unwinder->frames[unwinder->count++] = (struct unwound_frame){ address, !(row && row->is_signal) };
		if (row && !row->has_frame_record)
			return;
	}
}

/* The row that describes the state after an instruction has run, for which the state may be put back a little. */
static const struct cfi_row *row_after(struct unwinder *unwinder, const struct mapping *mapping, uint64_t address,
				       const struct cfi_row *row, struct frame_state *state)
{
	static const struct cfi_row dead_end = { .is_outermost = true };
	uint64_t offset = address - mapping->bias;
	struct intmap_entry *known = intmap_put(&unwinder->instructions, hash_pair((uintptr_t)mapping->binary, offset));
	if (!known->number) {
		unwinder->disassembler = unwinder->disassembler ?: disassembler_new(&arch_x86_64, SYNTAX_ATT);
		struct instruction instruction;
		if (!unwinder->disassembler ||
		    !disassembler_decode(unwinder->disassembler, binary_code(mapping->binary, offset), address,
					 &instruction))
			return row;
		known->number = instruction.flow << 8 | instruction.size;
	}
	uint64_t next = address + (uint8_t)known->number,
		 *stack_pointer = &state->registers[state->arch->unwind.stack_pointer], top;
	switch (known->number >> 8) {
	case FLOW_NEXT:
		return find_row(unwinder, mapping, next, state->arch) ?: row;
	case FLOW_CALL:
		if (state_read(state, *stack_pointer, &top) && top == next)
			*stack_pointer += sizeof(top);
		return row;
	case FLOW_RETURN: /* its return address now lies below the copy */
		return &dead_end;
	default:
		return row;
	}
}

/*
 * Nearly all rows are simple, so a walk first tries keeping three registers. It gives false at a row that needs more,
 * and is then repeated with `general` set.
 */
static inline __attribute__((always_inline)) bool walk(struct unwinder *unwinder, const struct unwind_input *input,
						       bool general)
{
	struct frame_state state;
	unwinder->count = 0;
	if (!state_init(&state, input, general ? UINT64_MAX : 0))
		return true;
	const struct arch *arch = state.arch;
	const struct unwind_abi *abi = &arch->unwind;
	for (bool is_return = false; unwinder->count < UNWIND_MOST_FRAMES;) {
		uint64_t address = state.registers[abi->program_counter] & abi->code_mask;
		const struct mapping *mapping = find_code(unwinder, address - is_return);
		if (!mapping && unwinder->count)
			break;
		const struct cfi_row *row = mapping ? find_row(unwinder, mapping, address - is_return, arch) : NULL;
		if (unlikely(input->has_run) && !unwinder->count && row && arch == &arch_x86_64)
			row = row_after(unwinder, mapping, address, row, &state);
		bool is_signal = row && row->is_signal;
		unwinder->frames[unwinder->count++] = (struct unwound_frame){ address, is_return && !is_signal };
		if (row && row->is_outermost)
			break;
		if (!general && row && !row->is_simple)
			return false;

		uint64_t stack_pointer = state.registers[abi->stack_pointer];
		enum step step = !row	   ? step_frame_pointer(&state)
				 : general ? step_general(&state, row)
					   : step_simple(&state, row);
		if (step == STEP_PAST_COPY && (!row || row->has_frame_record))
			follow_chain(unwinder, input, &state);
		/* Only an interrupted function can have no frame at all, and only a signal can change stacks. */
		if (step != STEP_DONE ||
		    (!is_signal && state.registers[abi->stack_pointer] < stack_pointer + is_return))
			break;
		is_return = !is_signal;
	}
	return true;
}

struct unwound_stack unwind(struct unwinder *unwinder, const struct unwind_input *input)
{
	if (unwinder->space != input->space) {
		unwinder->space = input->space;
		unwinder->recent[0] = unwinder->recent[1] = NULL;
	}
	if (unwinder->libunwind)
		unwinder->count = libunwind_walk(unwinder->libunwind, input, unwinder->frames);
	else if (!walk(unwinder, input, false))
		walk(unwinder, input, true);
	return (struct unwound_stack){ unwinder->frames, unwinder->count };
}

uint32_t unwind_input_init(struct unwind_input *input, const struct sample *sample, const struct arch *arch,
			   const struct thread *thread)
{
	uint32_t before = 0;
	while (before < sample->chain_count && sample->chain[before] != PERF_CONTEXT_USER)
		before++;
	*input = (struct unwind_input){ arch, thread->user, &sample->user_registers, sample->user_stack };
	input->has_run = arch == &arch_x86_64 && sample->cpumode == PERF_RECORD_MISC_USER &&
			 (sample->misc & PERF_RECORD_MISC_EXACT_IP);
	if (before < sample->chain_count) {
		input->chain = sample->chain + before + 1;
		input->chain_count = sample->chain_count - before - 1;
	}
	return before;
}
