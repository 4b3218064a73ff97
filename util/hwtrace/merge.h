/*
 * Gives the steps of all fragments in the order in which they ran: by the trace's timestamps across rings, or else
 * fragment by fragment. Threads decode ahead of the caller, within a fixed amount of memory.
 */
#pragma once

#include "util/hwtrace/decoder.h"

struct step_merger;

/* `fragments` must outlive the merger. */
struct step_merger *step_merger_new(const struct trace_setting *setting, const fragment_vector *fragments,
				    bool by_timestamp);
void step_merger_free(struct step_merger *merger);
DEFINE_AUTO(step_merger_free, struct step_merger *)

/* The next few steps, valid until the next call. 0 at the end. */
size_t step_merger_next(struct step_merger *merger, const struct step **steps);
/* How many bytes of trace belong to the fragments that are used up. */
uint64_t step_merger_progress(const struct step_merger *merger);
