#include "util/hwtrace/call_stack.h"

#include "util/hwtrace/code.h"

enum {
	MOST_FRAMES = 1 << 16,
	/* How far down the stack to look for the frame that control has come back to. */
	MOST_FRAMES_SEARCHED = 512,
};

struct place {
	const struct symbol *function; /* or NULL */
	bool is_entry;
};

static struct place place_of(const struct trace_context *context, uint64_t address)
{
	const struct mapping *mapping = context_mapping(context, address);
	if (!mapping || !mapping->binary)
		return (struct place){ 0 };
	const struct symbol *function = binary_find_symbol(mapping->binary, address - mapping->bias);
	return (struct place){ function, function && function->start == address - mapping->bias };
}

static void push(struct call_stack *stack, uint64_t return_address, bool exception)
{
	if (unlikely(stack->frames.count == MOST_FRAMES)) {
		stack->frames.count = MOST_FRAMES / 2;
		memmove(stack->frames.items, stack->frames.items + MOST_FRAMES / 2,
			MOST_FRAMES / 2 * sizeof(*stack->frames.items));
	}
	vector_push(&stack->frames, (struct call_frame){ return_address, exception });
}

static size_t deepest_searched(const struct call_stack *stack)
{
	return stack->frames.count - MIN(stack->frames.count, MOST_FRAMES_SEARCHED);
}

static bool pop_to_address(struct call_stack *stack, uint64_t address)
{
	for (size_t i = stack->frames.count, end = deepest_searched(stack); i-- > end;) {
		if (stack->frames.items[i].return_address == address) {
			stack->frames.count = i;
			return true;
		}
	}
	return false;
}

static bool pop_to_function(struct call_stack *stack, const struct trace_context *context,
			    const struct symbol *function)
{
	for (size_t i = stack->frames.count, end = deepest_searched(stack); i-- > end;) {
		uint64_t address = stack->frames.items[i].return_address;
		if (address && place_of(context, address - 1).function == function) {
			stack->frames.count = i;
			return true;
		}
	}
	return false;
}

/* Control is at `target` after a stretch that the trace does not show. */
static void resume(struct call_stack *stack, const struct trace_context *context, uint64_t target)
{
	if (target == stack->left_at || (!stack->frames.count && !stack->left_at))
		return;
	struct place place = place_of(context, target);
	if (place.function && stack->left_at && stack->left_by != EFFECT_RETURN &&
	    place_of(context, stack->left_at - 1).function == place.function)
		return;
	if (pop_to_address(stack, target) || !place.function)
		return;
	if (!place.is_entry) {
		if (!pop_to_function(stack, context, place.function))
			stack->frames.count = 0;
	} else if (stack->left_at && stack->left_by == EFFECT_NONE) {
		push(stack, stack->left_at, false); /* a signal handler */
	}
}

static void return_to(struct call_stack *stack, const struct step *step)
{
	if (pop_to_address(stack, step->to))
		return;
	stack->left_at = 0;
	resume(stack, step->context, step->to);
}

/* Most stay in their function or are tail calls. The rest may be a longjmp or an exception's landing. */
static void jump_indirectly(struct call_stack *stack, const struct step *step)
{
	struct place place = place_of(step->context, step->to);
	if (place.function && !place.is_entry && place.function != place_of(step->context, step->from).function)
		pop_to_function(stack, step->context, place.function);
}

static void return_from_exception(struct call_stack *stack, const struct step *step)
{
	stack->left_at = 0;
	for (size_t i = stack->frames.count, end = deepest_searched(stack); i-- > end;) {
		if (stack->frames.items[i].exception) {
			stack->left_at = stack->frames.items[i].return_address;
			stack->left_by = EFFECT_NONE;
			stack->frames.count = i;
			break;
		}
	}
	if (step->to)
		resume(stack, step->context, step->to);
}

/* The last instruction's own target is hidden, by an exception or by the end of tracing. */
static void leave(struct call_stack *stack, const struct step *step)
{
	stack->left_by = step->effect;
	bool was_run = step->isa != ISA_X86 || !(step->flags & BRANCH_ASYNC);
	stack->left_at = step->from + (was_run ? step->size : 0);
	if (step->effect == EFFECT_CALL) {
		push(stack, stack->left_at, false);
		stack->left_at = 0;
	} else if (step->effect == EFFECT_RETURN) {
		bool has_caller = stack->frames.count && !vector_last(&stack->frames)->exception;
		stack->left_at = has_caller ? vector_pop(&stack->frames).return_address : 0;
	}
	if (!(step->flags & BRANCH_TRACE_END))
		push(stack, stack->left_at, true);
}

void call_stack_apply(struct call_stack *stack, const struct step *step)
{
	if (unlikely(step->context->thread.before_exec != stack->program)) {
		stack->program = step->context->thread.before_exec;
		call_stack_forget(stack);
	}
	if (unlikely(step->flags & (BRANCH_EXCEPTION | BRANCH_TRACE_BEGIN | BRANCH_TRACE_END))) {
		if (step->flags & BRANCH_TRACE_BEGIN)
			resume(stack, step->context, step->to);
		else if (step->flags & BRANCH_EXCEPTION && step->flags & BRANCH_RETURN)
			return_from_exception(stack, step);
		else
			leave(stack, step);
	} else if (step->effect == EFFECT_CALL) {
		/* A call to the next instruction only fetches its address. */
		if (step->to != step->from + step->size)
			push(stack, step->from + step->size, false);
	} else if (step->effect == EFFECT_RETURN) {
		return_to(stack, step);
	} else if (step->effect == EFFECT_INDIRECT_JUMP) {
		jump_indirectly(stack, step);
	}
}

void call_stack_forget(struct call_stack *stack)
{
	stack->frames.count = 0;
	stack->left_at = 0;
}

void call_stack_deinit(struct call_stack *stack)
{
	vector_deinit(&stack->frames);
}

void call_stack_chain(const struct call_stack *stack, const struct arch *arch, uint64_t ip, unsigned depth,
		      chain_vector *chain)
{
	uint64_t context = 0;
	for (size_t next = stack->frames.count; depth--; ip = stack->frames.items[--next].return_address) {
		uint64_t own = address_is_kernel(arch, ip) ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
		if (ip && own != context)
			vector_push(chain, context = own);
		if (ip)
			vector_push(chain, ip);
		if (!next)
			break;
	}
}
