/*
 * Where control enters an inlined copy or a line. Only gcc's debug data says so. In that of clang and rustc the lowest
 * address can be on a cold path, so the function's jumps are followed.
 */
#pragma once

#include "util/probe/site.h"

/* Moves each inlined copy whose entry is a guess to its main way in, and appends one for each duplicate of that. */
void flow_settle_entries(struct target *target, site_vector *copies);
/* Of the sites that may be copies of one line, keeps those that control can reach without passing another. */
void flow_settle_lines(struct target *target, site_vector *sites);
