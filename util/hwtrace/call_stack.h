/*
 * The call stack of one thread, rebuilt from its steps. A trace has gaps, and programs leave frames without returning
 * (longjmp, exceptions), so wherever control arrives unexpectedly the stack is checked against the symbols. Frames
 * that can no longer be vouched for are dropped.
 */
#pragma once

#include "arch/arch.h"
#include "util/hwtrace/step.h"

/* A zeroed stack is empty. */
struct call_stack {
	VECTOR(struct call_frame {
		uint64_t return_address; /* 0 if not known */
		bool exception;
	}) frames;
	const struct address_space *program; /* changes at execve */
	uint64_t left_at;		     /* where control was last known to be, or 0 */
	enum step_effect left_by;
};

void call_stack_deinit(struct call_stack *stack);
void call_stack_apply(struct call_stack *stack, const struct step *step);
/* Trace was lost. */
void call_stack_forget(struct call_stack *stack);

typedef VECTOR(uint64_t) chain_vector;
/* Appends a call chain as the kernel would give it for `ip`: at most `depth` addresses, with context markers. */
void call_stack_chain(const struct call_stack *stack, const struct arch *arch, uint64_t ip, unsigned depth,
		      chain_vector *chain);
