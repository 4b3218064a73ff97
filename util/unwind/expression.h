/* The stack machine of DWARF expressions, as far as unwind tables use it. */
#pragma once

#include "util/unwind/state.h"

/* `cfa` is NULL while the CFA itself is being found. Gives STEP_DONE or the reason for having no value. */
enum step expression_evaluate(struct cfi_expression expression, const struct frame_state *state, const uint64_t *cfa,
			      uint64_t *value);
