/*
 * Unwinding, over a program whose headers, code and tables change too. The input is the registers, the kernel's chain
 * and the stack, and then the ELF file. Words take 16 bits each, so that changed ones are still likely addresses.
 */
#include "util/unwind/unwind.h"
#include "tests/fuzz/fuzz.h"
#include "util/base/cursor.h"
#include "util/dwarf/cfi.h"
#include "util/unwind/leaf.h"
#include "util/unwind/root.h"

enum {
	PROGRAM_START = 0x1000,
	PROGRAM_END = 0x2000,
	REGISTER_COUNT = 33,
	CHAIN_COUNT = 7,
	STACK_WORDS = 88,
};

struct user_state {
	uint64_t registers[REGISTER_COUNT], chain[CHAIN_COUNT];
	struct outbuf stack;
};

static void read_words(struct cursor *in, uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = (uint64_t)(int16_t)cursor_u16(in);
}

static void judge_ends(struct binary *binary, struct unwound_stack stack, const struct unwind_input *input)
{
	struct site leaf = { binary, stack.frames[0].address - PROGRAM_START };
	struct site last = { binary, stack.frames[stack.count - 1].address - PROGRAM_START, .is_return = true };
	uint64_t address;
	frame_is_root(&last, &leaf);
	leaf_link_register(&leaf, input->arch, input->registers, &address);
	leaf_is_called_from(&leaf, &last);
	leaf_find_caller(&leaf, &last, &address);
}

static void unwind_in(struct binary *binary, const struct arch *arch, const struct user_state *state)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	const struct mapping mapping = { PROGRAM_START, PROGRAM_END, PROGRAM_START, binary, true };
	const struct register_set registers = { arch->word_size / 4, BIT(REGISTER_COUNT) - 1, state->registers };
	/* A block of the copy's exact size shows any read past it. */
	auto_free uint8_t *copy = xmemdup(state->stack.data, state->stack.size);
	struct unwind_input input = {
		arch,	     space_map(NULL, &mapping, &arena), &registers, { copy, state->stack.size }, state->chain,
		CHAIN_COUNT, .has_run = state->registers[0] & 1
	};
	struct unwinder *unwinder = unwinder_new(UNWIND_LIBDW);
	struct unwound_stack stack = unwind(unwinder, &input);
	fuzz_require(stack.count && stack.count <= UNWIND_MOST_FRAMES);
	for (uint32_t i = 1; i < stack.count; i++)
		fuzz_require(stack.frames[i].address >= PROGRAM_START && stack.frames[i].address <= PROGRAM_END);
	judge_ends(binary, stack, &input);
	unwinder_free(unwinder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	struct user_state state = { 0 };
	uint64_t stack[STACK_WORDS];
	read_words(&in, state.registers, REGISTER_COUNT);
	read_words(&in, state.chain, CHAIN_COUNT);
	read_words(&in, stack, STACK_WORDS);

	auto_close int fd = fuzz_file(in.next, cursor_left(&in));
	auto_free char *path = xasprintf("/proc/self/fd/%d", fd);
	struct binaries *binaries = binaries_new(&(struct binary_search_options){ .offline = true });
	struct binary *binary = binaries_get(binaries, &(struct binary_identity){ BINARY_FILE, path });
	const struct arch *arch = cfi_arch(binary) ?: &arch_x86_64;
	for (size_t i = 0; i < STACK_WORDS; i++)
		outbuf_bytes(&state.stack, &stack[i], arch->word_size);
	unwind_in(binary, arch, &state);
	outbuf_deinit(&state.stack);
	binaries_free(binaries);
	return 0;
}
