/* A sample with registers and a copy of the stack becomes one with an ordinary call chain. */
#pragma once

#include "util/base/outbuf.h"
#include "util/unwind/unwind.h"

/* Appends the record without the room that the kernel left unused. It is still a sample of the same attr. */
void sample_write_compact(const struct record_header *record, const struct sample *sample, struct outbuf *out);

/*
 * Appends the record with `stack` in place of its chain from entry `kernel_length` on, with no copy of the stack, and
 * with only the user registers in `kept_registers`.
 */
void sample_write_unwound(const struct record_header *record, const struct sample *sample, uint32_t kernel_length,
			  struct unwound_stack stack, uint64_t kept_registers, struct outbuf *out);
