/* Functions by the names that users type: plain, qualified, mangled, or globs of those. */
#pragma once

#include "util/probe/site.h"

/*
 * Appends a site at the entry of every copy of the function, and of every part that the compiler split off it, or
 * fails with the nearest names.
 */
struct error *function_copies(struct target *target, const struct probe_point *point, site_vector *copies) MUST_CHECK;
/* Whether calls start at this copy, and not merely go on in it. */
bool function_copy_starts_calls(const struct site *copy, const struct probe_point *point);
