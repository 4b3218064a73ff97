/*
 * Follows a program through its code by the elements of an ETMv4 or ETE trace, which say little more than whether each
 * waypoint was taken. OpenCSD can do that too, but it decodes every instruction again each time that it runs.
 */
#pragma once

#include "util/hwtrace/etm_flow.h"

enum etm_element_kind {
	/* These stand for execution, and so have a weight. */
	ELEMENT_ATOMS,	   /* `value` has a bit for each of `weight` waypoints, oldest first: 1 if it was taken */
	ELEMENT_EXCEPTION, /* of kind `number`; `value` is the return address */
	ELEMENT_SOURCE,	   /* the next waypoint to be taken was at `value` */
	ELEMENT_COUNT,	   /* a Q element: `number` instructions ran, by some path, and led to `value` (or 0) */
	ELEMENT_UNSEEN,	   /* what was speculative when decoding began */
	ELEMENT_NOTHING,   /* has no effect, but may count towards a commit */

	ELEMENT_ADDRESS, /* the program goes on at `value` */
	ELEMENT_CONTEXT,
	ELEMENT_TRACE_ON,
	ELEMENT_TRACE_INFO,
	ELEMENT_EXCEPTION_RETURN,
	ELEMENT_TIMESTAMP, /* `value` */
};

struct etm_element {
	uint8_t kind;
	bool thumb;	/* of an address */
	bool at_target; /* of an exception: nothing ran since the last branch, whose target is the return address */
	bool is_64_bit; /* of a context */
	uint32_t weight;
	union {
		struct {
			uint64_t value;
			uint32_t number;
		};
		struct etm_context context;
	};
};

enum {
	RETURN_STACK_DEPTH = 16,
	REMEMBERED_RUNS = 1024,
};

struct etm_follower {
	struct etm_flow *flow;
	unsigned waypoints; /* the traits that make one */
	uint64_t address;   /* of the next instruction */
	bool has_address, has_context, is_64_bit, thumb;

	/* A unit may keep a stack of return addresses, and leave out a target that is on top of it. */
	bool keeps_returns;
	uint64_t returns[RETURN_STACK_DEPTH]; /* a ring; the low bit stands for Thumb */
	unsigned return_top, return_count;

	/* From an address to the next waypoint. */
	struct remembered_run {
		const struct trace_context *context;
		struct etm_run run;
	} runs[REMEMBERED_RUNS];
};

/* On zeroed memory. */
void etm_follower_init(struct etm_follower *follower, struct etm_flow *flow);
/* Takes an element that is no longer speculative. */
void etm_follower_apply(struct etm_follower *follower, const struct etm_element *element);
/* The same for the two common kinds. */
void etm_follower_atoms(struct etm_follower *follower, uint32_t atoms, uint32_t count);

static inline void etm_follower_go_to(struct etm_follower *follower, uint64_t address, bool thumb)
{
	follower->address = address;
	follower->thumb = thumb;
	follower->has_address = true;
}

/* Trace was lost: nothing is followed until a context and an address have come. */
void etm_follower_forget(struct etm_follower *follower);
