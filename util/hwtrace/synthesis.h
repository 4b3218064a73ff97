/*
 * Makes the samples that --itrace asks for out of steps. This is the serial part of reading a trace: it keeps each
 * CPU's instruction count and last branches, and each thread's call stack. What it makes is complete, so that any
 * thread can take it from there.
 */
#pragma once

#include "util/hwtrace/call_stack.h"
#include "util/hwtrace/instruction.h"
#include "util/hwtrace/itrace.h"

/* From a trace's timestamps to the kernel's clock: the TIME_CONV record. */
struct trace_clock {
	uint64_t shift, multiplier, zero; /* `multiplier` is 0 if there is no such clock */
	uint64_t wrap_base, wrap_mask;	  /* for a counter of under 64 bits; otherwise both 0 */
};

enum made_kind {
	MADE_BRANCH,
	MADE_INSTRUCTION,
	MADE_ERROR, /* `period` is the enum trace_problem */
};

struct made_sample {
	uint64_t ip, addr, time, moment;
	uint32_t period;
	int32_t pid, tid;
	int16_t cpu;
	uint16_t flags, call_depth;
	uint16_t chain_count, branch_count; /* each sample's follow those of the one before */
	uint8_t kind;
	uint8_t size, isa; /* of the instruction at `ip` */
};

struct made_batch {
	VECTOR(struct made_sample) samples;
	chain_vector chains;
	VECTOR(struct branch_entry) branches;
};

struct synthesis {
	struct itrace_options options;
	const struct arch *arch;
	struct trace_clock clock;
	/* Gets each full batch, and leaves an empty one in its place. */
	void (*deliver)(void *context, struct made_batch *batch);
	void *context;

	/* The rest starts zeroed. */
	struct made_batch batch;
	struct intmap counters; /* by CPU, or by thread where the CPU is not known */
	struct intmap stacks;	/* by thread */
	struct instruction_cache instructions;
	uint64_t problems[PROBLEM_KINDS];
	struct intmap missing; /* binaries that have been named */
};

void synthesis_add(struct synthesis *synthesis, const struct step *steps, size_t count);
/* Delivers what has been made so far. */
void synthesis_flush(struct synthesis *synthesis);
/* The same after the last step, with the sample that ends each CPU's last branches. */
void synthesis_finish(struct synthesis *synthesis);
void synthesis_deinit(struct synthesis *synthesis);

void made_batch_deinit(struct made_batch *batch);
const char *trace_problem_text(enum trace_problem problem);
