#include "util/hist/branch_samples.h"

#include "util/hwtrace/bts.h"

enum {
	LONGEST_LOOP = 16, /* in branches */
};

/* Hardware leaves unused entries zero, and a trace starts and ends with a branch from or to 0. */
static bool is_real(const struct branch_entry *branch)
{
	return branch->from && branch->to;
}

/* `own` is room for the branch that the sample itself is. */
static size_t branches_of(const struct worker *worker, const struct sample *sample, struct branch_entry *own,
			  const struct branch_entry **branches)
{
	*own = (struct branch_entry){ .from = sample->ip, .to = sample->addr };
	bool is_branch = !sample->branch_count && bts_is_sample_form(&worker->event->attr);
	*branches = is_branch ? own : sample->branches;
	return is_branch ? 1 : sample->branch_count;
}

void profile_add_branches(struct profile *profile, struct worker *worker, const struct sample *sample)
{
	struct branch_entry own;
	const struct branch_entry *branches;
	size_t count = branches_of(worker, sample, &own, &branches);
	struct sample one = *sample;
	for (size_t i = 0; i < count; i++) {
		if (!is_real(&branches[i]))
			continue;
		uint32_t source = worker_site_anywhere(worker, branches[i].from)->id;
		one.branches = &branches[i];
		profile_add_sites(profile, worker, &one, worker_site_anywhere(worker, branches[i].to)->id, &source, 1,
				  1);
	}
}

unsigned sample_branch_total(const struct worker *worker, const struct sample *sample)
{
	struct branch_entry own;
	const struct branch_entry *branches;
	unsigned total = 0;
	for (size_t i = branches_of(worker, sample, &own, &branches); i--;)
		total += is_real(&branches[i]);
	return total;
}

/* How many of the last sites repeat those before them. */
static uint32_t repeated_sites(const uint32_t *sites, uint32_t count)
{
	for (uint32_t length = 2; length <= MIN(count / 2, 2 * LONGEST_LOOP); length += 2)
		if (memcmp(sites + count - length, sites + count - 2 * length, length * sizeof(*sites)) == 0)
			return length;
	return 0;
}

uint32_t branch_history(struct worker *worker, const struct sample *sample, uint32_t sites[MOST_HISTORY_SITES])
{
	uint32_t count = 0;
	sites[count++] = worker_sample_site(worker, sample)->id;
	for (uint32_t i = 0; i < sample->branch_count && count < MOST_HISTORY_SITES; i++) {
		if (!is_real(&sample->branches[i]))
			continue;
		sites[count++] = worker_site_anywhere(worker, sample->branches[i].to)->id;
		sites[count++] = worker_site_anywhere(worker, sample->branches[i].from)->id;
		count -= repeated_sites(sites + 1, count - 1);
	}
	return count;
}
