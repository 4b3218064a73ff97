/*
 * Follows the program flow of one trace unit: OpenCSD's elements in, steps out. A step is complete only when the next
 * range of instructions shows where it went. It is dated later still, by the next timestamp.
 */
#pragma once

#include <opencsd/c_api/opencsd_c_api.h>

#include "util/hwtrace/decoder.h"

struct etm_flow {
	const struct etm_unit *unit;
	struct code_reader *code;
	int32_t cpu;
	struct traced_thread *thread;
	bool in_guest;

	struct step open; /* the run that is under way, if `running` */
	bool running, lost;
	uint64_t ticks;
	bool ticks_are_stale;	  /* tracing has stopped since */
	VECTOR(uint32_t) undated; /* positions in the steps */
};

void etm_flow_init(struct etm_flow *flow, const struct etm_unit *unit, struct code_reader *code, int32_t cpu);
void etm_flow_deinit(struct etm_flow *flow);

/* These append to `steps`, which must stay the same until etm_flow_date() is called. */
void etm_flow_apply(struct etm_flow *flow, const ocsd_generic_trace_elem *element, step_vector *steps);
void etm_flow_break(struct etm_flow *flow, enum trace_problem problem, uint64_t address, step_vector *steps);
/* The fragment is over. Unless more trace of the unit follows, no branch to 0 marks that. */
void etm_flow_finish(struct etm_flow *flow, bool more_follows, step_vector *steps);
/* Gives the steps that still wait for a timestamp the last one. */
void etm_flow_date(struct etm_flow *flow, step_vector *steps);

/* The code that the unit would fetch at the address. */
static inline struct span etm_flow_code(struct etm_flow *flow, uint64_t address)
{
	if (unlikely(flow->in_guest))
		return (struct span){ 0 };
	code_reader_arrive(flow->code, flow->thread, address);
	return traced_thread_code(flow->thread, address);
}
