/* --unwind-style libunwind: the same input, unwound by an independent implementation. */
#pragma once

#include "util/unwind/unwind.h"

struct libunwind;

/* Fails if the library is not installed or is not for this architecture. */
struct error *libunwind_check(const struct arch *arch) MUST_CHECK;
/* NULL if the library is not installed. */
struct libunwind *libunwind_new(void);
void libunwind_free(struct libunwind *libunwind);
/* Fills in up to UNWIND_MOST_FRAMES frames, and gives their number. */
uint32_t libunwind_walk(struct libunwind *libunwind, const struct unwind_input *input, struct unwound_frame *frames);
