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

void etm_flow_date(struct etm_flow *flow, step_vector *steps)
{
	vector_for_each(position, &flow->undated)
		steps->items[*position].ticks = flow->ticks;
	flow->undated.count = 0;
}

static inline struct step *emit(struct etm_flow *flow, const struct step *step, step_vector *steps)
{
	if (flow->unit->timestamps)
		vector_push(&flow->undated, steps->count);
	vector_reserve(steps, steps->count + 1);
	steps->items[steps->count] = *step;
	return &steps->items[steps->count++];
}

/* Tracing stopped. What came before belongs to the last timestamp, as the next may be a long time away. */
static void end_run(struct etm_flow *flow, bool shown, step_vector *steps)
{
	if (flow->running) {
		struct step *open = &flow->open;
		open->flags = shown ? open->flags | BRANCH_TAKEN | BRANCH_TRACE_END : BRANCH_TRACE_END;
		emit(flow, open, steps);
		flow->running = false;
		if (!flow->thread->away)
			traced_thread_leave(flow->thread, 0);
	}
	if (flow->ticks)
		etm_flow_date(flow, steps);
	flow->ticks_are_stale = true;
}

void etm_flow_break(struct etm_flow *flow, enum trace_problem problem, uint64_t address, step_vector *steps)
{
	end_run(flow, true, steps);
	if (flow->lost && problem == PROBLEM_BAD_PACKET)
		return;
	flow->lost = problem == PROBLEM_BAD_PACKET;
	struct step report = step_for_problem(flow->thread->context, problem, address);
	emit(flow, &report, steps);
}

void etm_flow_finish(struct etm_flow *flow, bool more_follows, step_vector *steps)
{
	end_run(flow, more_follows, steps);
	if (flow->code->fragment->truncated)
		etm_flow_break(flow, PROBLEM_RING_FULL, 0, steps);
	etm_flow_date(flow, steps);
}

static void describe_branch(struct step *step, const ocsd_generic_trace_elem *range)
{
	bool indirect = range->last_i_type == OCSD_INSTR_BR_INDIRECT;
	step->flags = 0;
	step->effect = EFFECT_NONE;
	if (!range->last_instr_exec || !(indirect || range->last_i_type == OCSD_INSTR_BR))
		return;
	switch (range->last_i_subtype) {
	case OCSD_S_INSTR_BR_LINK:
		step->flags = BRANCH_TAKEN | BRANCH_CALL;
		step->effect = EFFECT_CALL;
		break;
	case OCSD_S_INSTR_V8_RET:
	case OCSD_S_INSTR_V7_IMPLIED_RET:
		step->flags = BRANCH_TAKEN | BRANCH_RETURN;
		step->effect = EFFECT_RETURN;
		break;
	case OCSD_S_INSTR_V8_ERET:
		step->flags = BRANCH_TAKEN | BRANCH_RETURN | BRANCH_INTERRUPT;
		break;
	default:
		step->flags = BRANCH_TAKEN | (range->last_instr_cond ? BRANCH_CONDITIONAL : 0);
		step->effect = indirect ? EFFECT_INDIRECT_JUMP : EFFECT_JUMP;
	}
}

static bool follows_system_call(const struct trace_context *context, uint64_t address)
{
	struct span code = context_code(context, address - 4);
	return code.size >= 4 && (*(const unaligned_u32 *)code.data & A64_SVC_MASK) == A64_SVC;
}

static inline void complete_branch(struct etm_flow *flow, uint64_t target, step_vector *steps)
{
	struct step *step = emit(flow, &flow->open, steps);
	step->to = target;
	if (unlikely(step->flags == (BRANCH_TAKEN | BRANCH_RETURN | BRANCH_INTERRUPT)) &&
	    follows_system_call(flow->thread->context, target))
		step->flags = BRANCH_TAKEN | BRANCH_RETURN | BRANCH_SYSCALL;
}

/* Ends the open run where the range starts. Gives true if the range carries the run on instead. */
static inline bool reach(struct etm_flow *flow, const ocsd_generic_trace_elem *range, enum instruction_set isa,
			 step_vector *steps)
{
	const struct step *open = &flow->open;
	const struct trace_context *context = flow->thread->context;
	if (likely(flow->running)) {
		if (open->flags) {
			complete_branch(flow, range->st_addr, steps);
			return false;
		}
		if (range->st_addr == open->from + open->size) {
			if (open->context == context && open->isa == isa &&
			    open->instructions + range->num_instr_range <= STEP_MOST_INSTRUCTIONS)
				return true;
			emit(flow, open, steps);
			return false;
		}
		end_run(flow, true, steps);
	}
	struct step begin = { .to = range->st_addr, .context = context, .flags = BRANCH_TAKEN | BRANCH_TRACE_BEGIN };
	emit(flow, &begin, steps);
	flow->running = true;
	flow->lost = false;
	return false;
}

static void apply_range(struct etm_flow *flow, const ocsd_generic_trace_elem *range, step_vector *steps)
{
	uint64_t length = range->en_addr - range->st_addr;
	unsigned size = range->last_instr_sz;
	if (!range->num_instr_range)
		return;
	if (unlikely(length >= STEP_MOST_BYTES || length < size || range->num_instr_range > STEP_MOST_INSTRUCTIONS)) {
		etm_flow_break(flow, PROBLEM_BAD_PACKET, range->st_addr, steps);
		return;
	}
	enum instruction_set isa = range->isa == ocsd_isa_thumb2 ? ISA_THUMB : ISA_FIXED;
	struct step *open = &flow->open;
	bool carries_on = reach(flow, range, isa, steps);
	open->lead = length - size + (carries_on ? open->lead + open->size : 0);
	open->instructions = range->num_instr_range + (carries_on ? open->instructions : 0);
	open->from = range->en_addr - size;
	open->context = flow->thread->context;
	open->size = size;
	open->isa = isa;
	describe_branch(open, range);
}

static void apply_exception(struct etm_flow *flow, const ocsd_generic_trace_elem *exception, step_vector *steps)
{
	uint32_t number = exception->exception_number;
	struct step *open = &flow->open;
	if (!flow->running || (open->flags & BRANCH_CALL && open->flags & BRANCH_EXCEPTION))
		return;
	bool v4 = flow->unit->protocol >= ETM_V4;
	bool is_async = number < 32 && (v4 ? V4_ASYNC_EXCEPTIONS : V3_ASYNC_EXCEPTIONS) & BIT(number);
	bool is_call = number == (v4 ? V4_EXCEPTION_CALL : V3_EXCEPTION_SVC);
	if (is_async && open->flags && exception->excep_ret_addr) {
		/* The branch was over, and the interrupt comes from its target. */
		complete_branch(flow, exception->en_addr, steps);
		*open = (struct step){ .from = exception->en_addr, .context = open->context, .isa = open->isa };
	}
	if (!address_is_kernel(flow->code->arch, open->from))
		traced_thread_leave(flow->thread, open->flags ? 0 : open->from);
	open->flags = BRANCH_TAKEN | BRANCH_CALL | (is_call ? BRANCH_SYSCALL : BRANCH_INTERRUPT) |
		      (is_async ? BRANCH_ASYNC : 0);
}

static void apply_context(struct etm_flow *flow, const ocsd_pe_context *context)
{
	const struct arch *arch = flow->code->arch;
	if (flow->unit->pid_format == ETM_PID_VMID) {
		/* Under a kernel at EL2, only its guests run at EL1. */
		flow->in_guest = context->el_valid && context->exception_level == ocsd_EL1;
		if (context->vmid_valid)
			flow->thread = code_reader_thread(flow->code, context->vmid, flow->cpu);
	} else if (flow->unit->pid_format == ETM_PID_CONTEXT_ID && context->ctxt_id_valid) {
		int32_t tid = context->context_id >> (arch && arch->id == ARCH_ARM ? ARM_ASID_BITS : 0);
		flow->thread = code_reader_thread(flow->code, tid, flow->cpu);
	}
}

static void apply_lost_sync(struct etm_flow *flow, unsync_info_t reason, step_vector *steps)
{
	if (reason == UNSYNC_OVERFLOW)
		etm_flow_break(flow, PROBLEM_OVERFLOW, 0, steps);
	else if (reason == UNSYNC_BAD_PACKET)
		etm_flow_break(flow, PROBLEM_BAD_PACKET, 0, steps);
	else
		end_run(flow, true, steps);
}

void etm_flow_apply(struct etm_flow *flow, const ocsd_generic_trace_elem *element, step_vector *steps)
{
	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
		apply_range(flow, element, steps);
		break;
	case OCSD_GEN_TRC_ELEM_TIMESTAMP:
		flow->ticks = element->timestamp;
		flow->ticks_are_stale = false;
		etm_flow_date(flow, steps);
		break;
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		apply_context(flow, &element->context);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		apply_exception(flow, element, steps);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION_RET:
		if (flow->running && !(flow->open.flags & BRANCH_CALL)) {
			flow->open.flags = BRANCH_TAKEN | BRANCH_RETURN | BRANCH_INTERRUPT;
			flow->open.effect = EFFECT_NONE;
		}
		break;
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		etm_flow_break(flow, PROBLEM_NO_CODE, element->st_addr, steps);
		break;
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		apply_lost_sync(flow, element->unsync_eot_info, steps);
		break;
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		if (element->trace_on_reason == TRACE_ON_OVERFLOW)
			etm_flow_break(flow, PROBLEM_OVERFLOW, 0, steps);
		else
			end_run(flow, true, steps);
		break;
	case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
	case OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN:
		end_run(flow, true, steps);
		break;
	default:
		break;
	}
}
