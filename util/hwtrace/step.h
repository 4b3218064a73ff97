/*
 * Every trace format decodes to steps. A step is a run of consecutive instructions, and the way in which control left
 * it. All that comes after the decoders (merging, call stacks, samples) knows only steps.
 */
#pragma once

#include "util/abi/sample.h"
#include "util/base/vector.h"
#include "util/machine/machine.h"

/* Who ran a step. It lives until the last step of its fragment has been used. */
struct trace_context {
	struct thread thread;
	uint64_t moment;	/* at which the machine gives that thread */
	uint64_t fragment_time; /* when the kernel saw the trace stop */
	int32_t cpu;		/* or -1 */
};

enum instruction_set {
	ISA_FIXED, /* A64 and A32: four bytes each */
	ISA_THUMB,
	ISA_X86,
};

/* What the last instruction of a run did. An exception that follows at once hides this from the flags. */
enum step_effect {
	EFFECT_NONE,
	EFFECT_JUMP,
	EFFECT_INDIRECT_JUMP,
	EFFECT_CALL,
	EFFECT_RETURN,
};

enum trace_problem {
	PROBLEM_NO_CODE, /* at the step's `to` */
	PROBLEM_OVERFLOW,
	PROBLEM_RING_FULL,
	PROBLEM_BAD_PACKET,
	PROBLEM_WRONG_CODE, /* at the step's `to` lies an indirect branch, for which the trace has no target */
	PROBLEM_KINDS,
};

enum {
	/* In `flags`: the step is no run, but a report of `problem`. */
	STEP_PROBLEM = 1 << 15,
	BRANCH_EXCEPTION = BRANCH_SYSCALL | BRANCH_INTERRUPT,
	STEP_MOST_INSTRUCTIONS = UINT16_MAX,
	STEP_MOST_BYTES = 1 << 20,
	/* Steps and samples were last in another core's cache, which is further away than memory. */
	PREFETCH_BYTES = 1024,
};

struct step {
	uint64_t from;	/* the run's last instruction; 0 where tracing begins */
	uint64_t to;	/* 0 where tracing ends */
	uint64_t ticks; /* the trace's own timestamp, or 0 */
	const struct trace_context *context;
	uint32_t lead; /* bytes from the run's first instruction to `from`; 0 in BTS, where the step before tells */
	uint8_t size;  /* of the instruction at `from`; 0 if not known */
	uint8_t isa, effect;
	union {
		uint16_t instructions; /* 0 if the format does not count them */
		uint16_t problem;
	};
	uint16_t flags; /* enum branch_flag. Without BRANCH_TAKEN, the run is not followed by a branch. */
};

typedef VECTOR(struct step) step_vector;

static inline struct step step_for_problem(const struct trace_context *context, enum trace_problem problem,
					   uint64_t address)
{
	return (struct step){ .to = address, .context = context, .problem = problem, .flags = STEP_PROBLEM };
}
