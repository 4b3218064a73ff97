/*
 * Makes steps of what one trace unit saw its CPU do, whatever the protocol. A step is complete only when the next run
 * of instructions shows where it went. It is dated later still, by the next timestamp.
 */
#pragma once

#include "util/hwtrace/arm.h"
#include "util/hwtrace/decoder.h"

/* Instructions that ran one after another. */
struct etm_run {
	uint64_t start;
	uint32_t length; /* in bytes */
	uint16_t instructions;
	uint8_t set;
	struct arm_instruction last;
};

struct etm_context {
	uint32_t context_id, vmid;
	bool has_context_id, has_vmid, at_el1;
};

struct etm_flow {
	const struct etm_unit *unit;
	struct code_reader *code;
	int32_t cpu;
	struct traced_thread *thread;
	bool in_guest;
	step_vector *steps; /* where they go; it may change only after etm_flow_date() */

	struct step open; /* the run that is under way, if `running` */
	bool running, lost;
	uint64_t ticks;
	bool ticks_are_stale;	  /* tracing has stopped since */
	VECTOR(uint32_t) undated; /* positions in the steps */
};

void etm_flow_init(struct etm_flow *flow, const struct etm_unit *unit, struct code_reader *code, int32_t cpu);
void etm_flow_deinit(struct etm_flow *flow);

/* `taken` is about the run's last instruction. */
void etm_flow_run(struct etm_flow *flow, const struct etm_run *run, bool taken);
/* `number` is the protocol's. `return_address` is 0 if that does not give one. */
void etm_flow_exception(struct etm_flow *flow, uint32_t number, uint64_t return_address);
void etm_flow_exception_return(struct etm_flow *flow);
void etm_flow_context(struct etm_flow *flow, const struct etm_context *context);
void etm_flow_timestamp(struct etm_flow *flow, uint64_t ticks);
/* What comes next is not in the trace. */
void etm_flow_gap(struct etm_flow *flow);
/* The same, for a reason that the user should know of. */
void etm_flow_break(struct etm_flow *flow, enum trace_problem problem, uint64_t address);
/* The fragment is over. Unless more trace of the unit follows, no branch to 0 marks that. */
void etm_flow_finish(struct etm_flow *flow, bool more_follows);
/* Gives the steps that still wait for a timestamp the last one. */
void etm_flow_date(struct etm_flow *flow);

/* Whose code the CPU would fetch at the address. NULL in a guest. */
static inline const struct trace_context *etm_flow_arrive(struct etm_flow *flow, uint64_t address)
{
	if (unlikely(flow->in_guest))
		return NULL;
	code_reader_arrive(flow->code, flow->thread, address);
	return flow->thread->context;
}

/* That code. Empty if it is not at hand. */
static inline struct span etm_flow_code(struct etm_flow *flow, uint64_t address)
{
	return etm_flow_arrive(flow, address) ? traced_thread_code(flow->thread, address) : (struct span){ 0 };
}
