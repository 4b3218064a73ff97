/*
 * The bytes of one trace unit, through OpenCSD, to steps. Each unit has a decode tree of its own: a tree caches code
 * by address alone, and would decode one CPU's process with the code of another's.
 */
#pragma once

#include "util/hwtrace/etm_v3.h"
#include "util/hwtrace/etm_v4.h"

struct etm_source {
	struct etm_flow flow;
	dcd_tree_handle_t tree; /* NULL if the library refuses the unit's registers */
	struct etm_v3 *v3;	/* one of these takes what the tree gives */
	struct etm_v4 *v4;
	uint32_t position;
};

struct etm_source *etm_source_new(const struct etm_unit *unit, struct code_reader *code, int32_t cpu);
void etm_source_free(struct etm_source *source);

void etm_source_decode(struct etm_source *source, struct span bytes);
/* Takes what is still held back. Decoding goes on from the next synchronisation packet. */
void etm_source_cut(struct etm_source *source);
