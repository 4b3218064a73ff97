/* The lines of a trace that are not system calls, and the stacks under any line. */
#pragma once

#include "util/pipeline/worker.h"
#include "util/trace/trace.h"

/* Each goes on with a line that listing_begin_event() has started. */
void format_event(struct outbuf *out, const struct worker *worker, struct span raw, bool as_its_format, bool json);
void format_fault(struct outbuf *out, struct worker *worker, const struct sample *sample, bool major, bool json);

/* Replaces `text` with the sample's stack. */
void format_stack(struct stack_text *text, struct worker *worker, const struct sample *sample,
		  const struct trace_options *options, bool kernel_frames);
