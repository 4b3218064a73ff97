/*
 * From a sample's user registers and its copy of the stack to the addresses of its callers.
 *
 * Each frame is left by its row of call frame information, or along the frame pointer if it has none. Where the copy
 * ends, the kernel's frame-pointer chain takes over, for as long as each function is seen to keep a frame record. A
 * stack stops short rather than skip or invent a caller.
 */
#pragma once

#include "arch/arch.h"
#include "util/abi/sample.h"
#include "util/machine/machine.h"

enum {
	UNWIND_MOST_FRAMES = 2048
};

enum unwind_style {
	UNWIND_LIBDW,
	UNWIND_LIBUNWIND, /* far slower, and for the host's architecture only: a second opinion */
};

struct unwind_input {
	const struct arch *arch; /* of the recording */
	const struct address_space *space;
	const struct register_set *registers;
	struct span stack;
	/* The user part of the kernel's call chain, from the sampled address on. It may be empty. */
	const unaligned_u64 *chain;
	uint32_t chain_count;
	/* A precise sample on x86 names an instruction that has run, and has the registers from after it. */
	bool has_run;
};

struct unwound_frame {
	uint64_t address;
	bool is_return; /* false for the first frame, a signal trampoline and the frame that the signal interrupted */
};

/* Innermost first. Empty if the sample has no user registers. */
struct unwound_stack {
	const struct unwound_frame *frames;
	uint32_t count;
};

/* One thread's caches. */
struct unwinder;

/* An option callback that reads into an enum unwind_style. */
struct error *option_unwind_style(void *target, const char *value, bool negated);
/* Whether the style can unwind recordings of the architecture. */
struct error *unwind_check_style(enum unwind_style style, const struct arch *arch) MUST_CHECK;
struct unwinder *unwinder_new(enum unwind_style style);
void unwinder_free(struct unwinder *unwinder);
/* The frames are valid until the next call. */
struct unwound_stack unwind(struct unwinder *unwinder, const struct unwind_input *input);

/*
 * An event whose chains were unwound while recording keeps the size of the copy in its attr, though its samples have
 * none. That tells them from frame-pointer chains, and other readers take no notice.
 */
static inline bool attr_has_unwound_chains(const struct event_attr *attr)
{
	return attr->sample_stack_user && !(attr->sample_type & PERF_SAMPLE_STACK_USER);
}

/* Finds the user part of the sample's call chain, and gives the number of entries before it and its marker. */
uint32_t unwind_input_init(struct unwind_input *input, const struct sample *sample, const struct arch *arch,
			   const struct thread *thread);
