/* How much stack to copy for each sample of plain `record -g`, and how large the rings must be to keep up. */
#pragma once

#include "util/abi/attr.h"

struct unwind_load {
	uint64_t rate;	      /* samples a second in one ring, at most */
	size_t rings, cpus;   /* how many rings there are, and how many can fill at once */
	uint64_t lockable;    /* the bytes that all the rings may take */
	size_t chosen_ring;   /* -m, or 0 */
	uint32_t chosen_copy; /* the largest that an event names, or 0 */
};

struct unwind_sizes {
	size_t ring;
	uint32_t copy;
};

/* The most samples a second that an event is taken to give on one CPU. */
uint64_t unwind_expected_rate(const struct event_attr *attr);
/* How many bytes of rings the kernel will let this process map. */
uint64_t unwind_lockable_bytes(void);
struct unwind_sizes unwind_choose_sizes(const struct unwind_load *load);
