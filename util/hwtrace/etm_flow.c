#include "util/hwtrace/etm_flow.h"

enum {
	/* A 32-bit kernel keeps an address space id below the thread id. */
	ARM_ASID_BITS = 8,

	V3_EXCEPTION_SVC = 10,
	V3_ASYNC_EXCEPTIONS = 1 << 1 | 1 << 4 | 1 << 8 | 1 << 14 | 1 << 15, /* halt, abort, reset, IRQ, FIQ */
	V4_EXCEPTION_CALL = 2,
	V4_ASYNC_EXCEPTIONS = 1 << 0 | 1 << 1 | 1 << 4 | 1 << 14 | 1 << 15, /* reset, halt, system error, IRQ, FIQ */
};

#define A64_SVC_MASK 0xffe0001fU
#define A64_SVC 0xd4000001U

void etm_flow_init(struct etm_flow *flow, const struct etm_unit *unit, struct code_reader *code, int32_t cpu)
{
	*flow = (struct etm_flow){
		.unit = unit,
		.code = code,
		.cpu = cpu,
		.ticks_are_stale = true,
		.thread = code_reader_thread(code, code->fragment->tid, cpu),
	};
}

void etm_flow_deinit(struct etm_flow *flow)
{
	vector_deinit(&flow->undated);
}

void etm_flow_date(struct etm_flow *flow)
{
	vector_for_each(position, &flow->undated)
		flow->steps->items[*position].ticks = flow->ticks;
	flow->undated.count = 0;
}

void etm_flow_timestamp(struct etm_flow *flow, uint64_t ticks)
{
	flow->ticks = ticks;
	flow->ticks_are_stale = false;
	etm_flow_date(flow);
}

static inline struct step *emit(struct etm_flow *flow, const struct step *step)
{
	step_vector *steps = flow->steps;
	if (flow->unit->timestamps)
		vector_push(&flow->undated, steps->count);
	vector_reserve(steps, steps->count + 1);
	struct step *added = &steps->items[steps->count++];
	__builtin_prefetch((const char *)added + PREFETCH_BYTES, 1);
	*added = *step;
	return added;
}

/* Tracing stopped. What came before belongs to the last timestamp, as the next may be a long time away. */
static void end_run(struct etm_flow *flow, bool shown)
{
	if (flow->running) {
		struct step *open = &flow->open;
		open->flags = shown ? open->flags | BRANCH_TAKEN | BRANCH_TRACE_END : BRANCH_TRACE_END;
		emit(flow, open);
		flow->running = false;
		if (!flow->thread->away)
			traced_thread_leave(flow->thread, 0);
	}
	if (flow->ticks)
		etm_flow_date(flow);
	flow->ticks_are_stale = true;
}

void etm_flow_gap(struct etm_flow *flow)
{
	end_run(flow, true);
}

void etm_flow_break(struct etm_flow *flow, enum trace_problem problem, uint64_t address)
{
	end_run(flow, true);
	if (flow->lost && problem == PROBLEM_BAD_PACKET)
		return;
	flow->lost = problem == PROBLEM_BAD_PACKET;
	struct step report = step_for_problem(flow->thread->context, problem, address);
	emit(flow, &report);
}

void etm_flow_finish(struct etm_flow *flow, bool more_follows)
{
	end_run(flow, more_follows);
	if (flow->code->fragment->truncated)
		etm_flow_break(flow, PROBLEM_RING_FULL, 0);
	etm_flow_date(flow);
}

static inline void describe_branch(struct step *step, unsigned traits)
{
	if (!(traits & ARM_BRANCH)) {
		step->flags = 0;
		step->effect = EFFECT_NONE;
	} else if (traits & ARM_CALL) {
		step->flags = BRANCH_TAKEN | BRANCH_CALL;
		step->effect = EFFECT_CALL;
	} else if (traits & ARM_RETURN) {
		step->flags = BRANCH_TAKEN | BRANCH_RETURN;
		step->effect = EFFECT_RETURN;
	} else if (traits & ARM_EXCEPTION_RETURN) {
		step->flags = BRANCH_TAKEN | BRANCH_RETURN | BRANCH_INTERRUPT;
		step->effect = EFFECT_NONE;
	} else {
		step->flags = BRANCH_TAKEN | (traits & ARM_CONDITIONAL ? BRANCH_CONDITIONAL : 0);
		step->effect = traits & ARM_INDIRECT ? EFFECT_INDIRECT_JUMP : EFFECT_JUMP;
	}
}

static bool follows_system_call(const struct trace_context *context, uint64_t address)
{
	struct span code = context_code(context, address - 4);
	return code.size >= 4 && (*(const unaligned_u32 *)code.data & A64_SVC_MASK) == A64_SVC;
}

static inline void complete_branch(struct etm_flow *flow, uint64_t target)
{
	struct step *open = &flow->open;
	if (unlikely(open->flags == (BRANCH_TAKEN | BRANCH_RETURN | BRANCH_INTERRUPT)) &&
	    follows_system_call(flow->thread->context, target))
		open->flags = BRANCH_TAKEN | BRANCH_RETURN | BRANCH_SYSCALL;
	emit(flow, open)->to = target;
}

/* Ends the open run where the next starts. Gives true if that carries it on instead. */
static inline bool reach(struct etm_flow *flow, const struct etm_run *run, enum instruction_set isa)
{
	const struct step *open = &flow->open;
	const struct trace_context *context = flow->thread->context;
	if (likely(flow->running)) {
		if (open->flags) {
			complete_branch(flow, run->start);
			return false;
		}
		if (run->start == open->from + open->size) {
			if (open->context == context && open->isa == isa &&
			    open->instructions + run->instructions <= STEP_MOST_INSTRUCTIONS)
				return true;
			emit(flow, open);
			return false;
		}
		end_run(flow, true);
	}
	struct step begin = { .to = run->start, .context = context, .flags = BRANCH_TAKEN | BRANCH_TRACE_BEGIN };
	emit(flow, &begin);
	flow->running = true;
	flow->lost = false;
	return false;
}

void etm_flow_run(struct etm_flow *flow, const struct etm_run *run, bool taken)
{
	enum instruction_set isa = run->set == ARM_T32 ? ISA_THUMB : ISA_FIXED;
	unsigned size = run->last.size;
	struct step *open = &flow->open;
	bool carries_on = reach(flow, run, isa);
	open->lead = run->length - size + (carries_on ? open->lead + open->size : 0);
	open->instructions = run->instructions + (carries_on ? open->instructions : 0);
	open->from = run->start + run->length - size;
	open->context = flow->thread->context;
	open->size = size;
	open->isa = isa;
	describe_branch(open, taken ? run->last.traits : 0);
}

void etm_flow_exception(struct etm_flow *flow, uint32_t number, uint64_t return_address)
{
	struct step *open = &flow->open;
	if (!flow->running || (open->flags & BRANCH_CALL && open->flags & BRANCH_EXCEPTION))
		return;
	bool v4 = flow->unit->protocol >= ETM_V4;
	bool is_async = number < 32 && (v4 ? V4_ASYNC_EXCEPTIONS : V3_ASYNC_EXCEPTIONS) & BIT(number);
	bool is_call = number == (v4 ? V4_EXCEPTION_CALL : V3_EXCEPTION_SVC);
	if (is_async && open->flags && return_address) {
		/* The branch was over, and the interrupt comes from its target. */
		complete_branch(flow, return_address);
		*open = (struct step){ .from = return_address, .context = open->context, .isa = open->isa };
	}
	if (!address_is_kernel(flow->code->arch, open->from))
		traced_thread_leave(flow->thread, open->flags ? 0 : open->from);
	open->flags = BRANCH_TAKEN | BRANCH_CALL | (is_call ? BRANCH_SYSCALL : BRANCH_INTERRUPT) |
		      (is_async ? BRANCH_ASYNC : 0);
}

void etm_flow_exception_return(struct etm_flow *flow)
{
	if (flow->running && !(flow->open.flags & BRANCH_CALL))
		describe_branch(&flow->open, ARM_INDIRECT | ARM_EXCEPTION_RETURN);
}

void etm_flow_context(struct etm_flow *flow, const struct etm_context *context)
{
	const struct arch *arch = flow->code->arch;
	if (flow->unit->pid_format == ETM_PID_VMID) {
		/* Under a kernel at EL2, only its guests run at EL1. */
		flow->in_guest = context->at_el1;
		if (context->has_vmid)
			flow->thread = code_reader_thread(flow->code, context->vmid, flow->cpu);
	} else if (flow->unit->pid_format == ETM_PID_CONTEXT_ID && context->has_context_id) {
		int32_t tid = context->context_id >> (arch && arch->id == ARCH_ARM ? ARM_ASID_BITS : 0);
		flow->thread = code_reader_thread(flow->code, tid, flow->cpu);
	}
}
