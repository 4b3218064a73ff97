/* Turns one fragment into steps, a few at a time. Decoders share nothing, so each may run in any thread. */
#pragma once

#include "util/hwtrace/code.h"
#include "util/hwtrace/metadata.h"

/* What all the decoders of a recording read. */
struct trace_setting {
	const struct trace_metadata *metadata;
	struct machine *machine;
	const struct arch *arch; /* or NULL */
	bool classify;		 /* BTS: read the code, to tell calls from jumps */
};

struct decoder {
	/* Appends about `wanted` steps. False once the last ones are appended. */
	bool (*run)(struct decoder *decoder, step_vector *steps, size_t wanted);
	/* Also frees the contexts of its steps. */
	void (*free)(struct decoder *decoder);
};
