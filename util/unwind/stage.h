/*
 * Plain `record -g`: the kernel copies the top of the stack into each sample, threads unwind it while the recording
 * goes on, and the file gets an ordinary call chain and none of the stack's memory.
 */
#pragma once

#include "util/live/stage.h"

/*
 * It takes the events that ask for CALL_GRAPH_WHOLE, and stands aside if there are none. After each `memory_span` of
 * nanoseconds, unless that is 0, it forgets the processes and binaries that are gone.
 */
struct record_stage *unwind_stage_new(uint64_t memory_span);
