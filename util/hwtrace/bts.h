/* Intel's Branch Trace Store: the source and target of every taken branch, and nothing else. */
#pragma once

#include "util/hwtrace/decoder.h"
#include "util/hwtrace/instruction.h"

/* For the AUX form. */
struct decoder *bts_decoder_new(const struct trace_setting *setting, const struct trace_fragment *fragment);

/* Takes a piece off the front of the fragment that decodes to the same steps on its own. */
struct trace_fragment bts_take_slice(const struct trace_setting *setting, struct trace_fragment *rest, size_t records);

/* Whether the event's samples are the other form: the kernel makes one for each record of the store. */
bool bts_is_sample_form(const struct event_attr *attr);

/* Follows such samples. Zeroed but for `machine` and the cache's `arch`, it is ready. */
struct bts_samples {
	struct machine *machine;
	struct instruction_cache instructions;
	struct trace_context context;
	uint64_t generation;
};

/* The step's context holds until the next call. */
struct step bts_samples_step(struct bts_samples *samples, const struct sample *sample, uint64_t moment);
void bts_samples_deinit(struct bts_samples *samples);
