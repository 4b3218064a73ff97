/* How samples with branches enter a profile: see util/hist/branch.h. */
#pragma once

#include "util/hist/profile.h"

/* As many entries as the sample has branches. */
void profile_add_branches(struct profile *profile, struct worker *worker, const struct sample *sample);
/* How many that would be. */
unsigned sample_branch_total(const struct worker *worker, const struct sample *sample);

enum {
	MOST_HISTORY_SITES = 1 + 2 * 256
};

/*
 * Writes the ids of the sampled site and, newest first, of each branch's target and source. A loop appears once.
 * Gives their number.
 */
uint32_t branch_history(struct worker *worker, const struct sample *sample, uint32_t sites[MOST_HISTORY_SITES]);
