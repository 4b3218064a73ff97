/* One function between its callers and its callees. A sample counts once for each, however often it recurses. */
#pragma once

#include "util/hist/hist.h"

struct wing {
	uint32_t function; /* a rank under key_symbol */
	uint32_t last_entry;
	uint64_t period;
};

typedef VECTOR(struct wing) wing_vector;

struct butterfly {
	uint32_t function;
	uint64_t period;	      /* with the function anywhere on the stack */
	uint64_t self_period;	      /* with it innermost */
	wing_vector callers, callees; /* the heaviest first */
};

void butterfly_init(struct butterfly *butterfly, const struct hist *hist, const struct hist_table *table,
		    uint32_t function);
void butterfly_deinit(struct butterfly *butterfly);

/* Appends the ranks of the functions of that name: static functions and inlined copies can share one. */
struct error *butterfly_find(struct catalog *catalog, const char *name, id_vector *functions) MUST_CHECK;
