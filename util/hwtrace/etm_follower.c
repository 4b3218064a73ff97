#include "util/hwtrace/etm_follower.h"

#define TRCIDR2_TRACES_WAITS BIT(31)

enum {
	/* Over the wrong code, the search for each waypoint could otherwise go on to the end of the binary. */
	LONGEST_RUN = 1 << 15,
};

void etm_follower_init(struct etm_follower *follower, struct etm_flow *flow)
{
	follower->flow = flow;
	follower->keeps_returns = flow->unit->config & TRCCONFIGR_RETURN_STACK;
	follower->waypoints = ARM_BRANCH | ARM_BARRIER | (flow->unit->idr2 & TRCIDR2_TRACES_WAITS ? ARM_WAIT : 0);
}

/* Calls and returns may pass unseen from here on. */
static void lose_place(struct etm_follower *follower)
{
	follower->has_address = false;
	follower->return_count = 0;
}

void etm_follower_forget(struct etm_follower *follower)
{
	lose_place(follower);
	follower->has_context = false;
}

static enum arm_set current_set(const struct etm_follower *follower)
{
	return follower->is_64_bit ? ARM_A64 : follower->thumb ? ARM_T32 : ARM_A32;
}

static void push_return(struct etm_follower *follower)
{
	follower->returns[++follower->return_top % RETURN_STACK_DEPTH] =
		follower->address | (current_set(follower) == ARM_T32);
	follower->return_count = MIN(follower->return_count + 1, RETURN_STACK_DEPTH);
}

/* Unless the place was lost before, an indirect branch has come without its target. */
static bool recover_place(struct etm_follower *follower)
{
	if (!follower->has_context)
		return false;
	if (follower->return_count) {
		uint64_t top = follower->returns[follower->return_top-- % RETURN_STACK_DEPTH];
		etm_follower_go_to(follower, top & ~BIT(0), top & 1);
		follower->return_count--;
	} else if (follower->flow->running && follower->keeps_returns) {
		etm_flow_gap(follower->flow);
	} else if (follower->flow->running) {
		etm_flow_break(follower->flow, PROBLEM_WRONG_CODE, follower->flow->open.from);
	}
	return follower->has_address;
}

/* Before execution goes on: whether it is known where. */
static inline bool find_place(struct etm_follower *follower)
{
	return likely(follower->has_address && follower->has_context) || recover_place(follower);
}

/* Reads on until an instruction has one of the traits, or a limit is reached, or the code ends. */
static struct etm_run walk(struct etm_follower *follower, unsigned traits, uint64_t most_bytes,
			   uint32_t most_instructions)
{
	struct etm_run run = { .start = follower->address, .set = current_set(follower) };
	most_instructions = MIN(most_instructions, LONGEST_RUN);
	while (!(run.last.traits & traits) && run.length < most_bytes && run.instructions < most_instructions) {
		uint64_t address = run.start + run.length;
		struct arm_instruction next =
			arm_instruction_at(run.set, etm_flow_code(follower->flow, address), address);
		if (!next.size)
			break;
		run.last = next;
		run.length += next.size;
		run.instructions++;
	}
	return run;
}

static inline const struct etm_run *walk_to_waypoint(struct etm_follower *follower)
{
	uint64_t address = follower->address;
	const struct trace_context *context = etm_flow_arrive(follower->flow, address);
	struct remembered_run *known = &follower->runs[(address >> 2) % REMEMBERED_RUNS];
	if (unlikely(known->run.start != address || known->context != context ||
		     known->run.set != current_set(follower)))
		*known =
			(struct remembered_run){ context, walk(follower, follower->waypoints, UINT64_MAX, UINT32_MAX) };
	return &known->run;
}

/* Moves to the end of the run. Gives `complete`, which is false if the run stops short for lack of code. */
static inline bool pass(struct etm_follower *follower, const struct etm_run *run, bool complete, bool taken)
{
	if (likely(run->instructions))
		etm_flow_run(follower->flow, run, complete && taken);
	follower->address += run->length;
	if (unlikely(!complete)) {
		etm_flow_break(follower->flow, PROBLEM_NO_CODE, follower->address);
		lose_place(follower);
	}
	return complete;
}

/* From the place just after the instruction. */
static inline void take(struct etm_follower *follower, struct arm_instruction instruction)
{
	if (follower->keeps_returns && instruction.traits & ARM_CALL)
		push_return(follower);
	if (instruction.traits & ARM_DIRECT) {
		follower->address += instruction.distance - instruction.size;
		follower->thumb ^= !!(instruction.traits & ARM_EXCHANGE);
	} else if (instruction.traits & ARM_INDIRECT) {
		follower->has_address = false;
	}
}

void etm_follower_atoms(struct etm_follower *follower, uint32_t atoms, uint32_t count)
{
	for (; count && find_place(follower); count--, atoms >>= 1) {
		const struct etm_run *run = walk_to_waypoint(follower);
		if (pass(follower, run, run->last.traits & follower->waypoints, atoms & 1) && atoms & 1)
			take(follower, run->last);
	}
}

static void follow_exception(struct etm_follower *follower, const struct etm_element *exception)
{
	if (!exception->at_target && find_place(follower) && follower->address < exception->value) {
		uint64_t length = exception->value - follower->address;
		struct etm_run run = walk(follower, 0, length, UINT32_MAX);
		pass(follower, &run, run.length == length, true);
	}
	etm_flow_exception(follower->flow, exception->number, exception->value);
	etm_follower_go_to(follower, exception->value, exception->thumb);
}

static void follow_to_source(struct etm_follower *follower, const struct etm_element *source)
{
	if (!follower->has_context)
		return;
	if (!find_place(follower) || follower->address > source->value) {
		etm_flow_gap(follower->flow);
		etm_follower_go_to(follower, source->value, source->thumb);
	}
	uint64_t lead = source->value - follower->address;
	struct etm_run run = walk(follower, 0, lead + 1, UINT32_MAX);
	if (pass(follower, &run, run.instructions && run.length - run.last.size == lead, true))
		take(follower, run.last);
}

/* The path is known only if no branch comes before the last instruction. An address follows in any case. */
static void follow_count(struct etm_follower *follower, const struct etm_element *count)
{
	struct etm_run run = { 0 };
	if (find_place(follower))
		run = walk(follower, ARM_BRANCH, UINT64_MAX, count->number);
	bool goes_straight_on = count->value == run.start + run.length;
	if (run.instructions && run.instructions == count->number && (goes_straight_on || run.last.traits & ARM_BRANCH))
		etm_flow_run(follower->flow, &run, !(goes_straight_on && run.last.traits & ARM_CONDITIONAL));
	else
		etm_flow_gap(follower->flow);
	lose_place(follower);
}

void etm_follower_apply(struct etm_follower *follower, const struct etm_element *element)
{
	switch (element->kind) {
	case ELEMENT_ATOMS:
		etm_follower_atoms(follower, element->value, element->weight);
		break;
	case ELEMENT_ADDRESS:
		etm_follower_go_to(follower, element->value, element->thumb);
		break;
	case ELEMENT_EXCEPTION:
		follow_exception(follower, element);
		break;
	case ELEMENT_SOURCE:
		follow_to_source(follower, element);
		break;
	case ELEMENT_COUNT:
		follow_count(follower, element);
		break;
	case ELEMENT_CONTEXT:
		follower->has_context = true;
		follower->is_64_bit = element->is_64_bit;
		etm_flow_context(follower->flow, &element->context);
		break;
	case ELEMENT_TRACE_ON:
		etm_flow_gap(follower->flow);
		lose_place(follower);
		break;
	case ELEMENT_TRACE_INFO:
		follower->return_count = 0;
		break;
	case ELEMENT_EXCEPTION_RETURN:
		etm_flow_exception_return(follower->flow);
		break;
	case ELEMENT_TIMESTAMP:
		etm_flow_timestamp(follower->flow, element->value);
		break;
	default:
		break;
	}
}
