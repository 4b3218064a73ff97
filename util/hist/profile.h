/*
 * A recording added up: one entry for each distinct context, sampled site and stack. Nothing in it is resolved yet,
 * so each view looks up only what it shows, once per site, and any number of views come from one reading.
 *
 * The order of entries and the values of ids differ from run to run. Views order by names, sums and `first`.
 */
#pragma once

#include "util/pipeline/pipeline.h"

/* See util/hist/branch.h. */
enum branch_use {
	BRANCHES_UNUSED,
	BRANCHES_AS_ROWS,
	BRANCHES_AS_HISTORY,
};

/* What keeps samples apart, besides event, thread and sampled site. Each costs memory. */
struct profile_options {
	bool stacks;
	bool merges_threads; /* of one name, whose pid and tid are then 0 */
	bool by_cpu;
	bool by_period;
	bool by_trace; /* a tracepoint's text */
	enum branch_use branches;
	uint64_t time_quantum; /* nanoseconds, or 0 */
	/* If not NULL, profile_read() shows it each sample's site, in any thread, so that work can start early. */
	void (*preview)(void *context, struct site *site);
	void *preview_context;
	bool lines;		/* will be asked for, so they are worth reading ahead */
	bool symbols_on_demand; /* read none ahead, since few binaries will be asked for theirs */
};

/* Members that the options do not ask for are 0. */
struct profile_context {
	const struct event *event;
	const char *comm;
	const char *trace; /* escaped, or NULL */
	uint64_t time, period;
	int32_t pid, tid, cpu;
	uint32_t branch_flags; /* those of a struct branch_entry, up to its cycles */
};

struct profile_entry {
	uint64_t samples, period;
	uint64_t first;	       /* the moment of the earliest sample */
	const uint32_t *stack; /* site ids, innermost first, usually starting with `site` */
	uint32_t depth;	       /* 0 without a call chain */
	uint32_t site;	       /* id of the site of the sample's ip: see profile_site() */
	uint32_t context;      /* index into `contexts` */
	uint32_t hash;
};

struct profile_total {
	uint64_t samples, period;		    /* in the entries */
	uint64_t excluded_samples, excluded_period; /* held back by thread, dso and symbol filters */
};

struct profile {
	struct session *session;
	struct profile_options options;
	VECTOR(struct profile_entry) entries;
	VECTOR(struct profile_context) contexts;
	struct profile_total *totals; /* by event index */
	uint32_t site_count;	      /* while the pipeline is still making sites: how many are complete; else 0 */
	struct profile_index *index;
};

/* Runs the pipeline. The session must outlive the profile. */
struct error *profile_read(struct session *session, const struct profile_options *options, struct profile **result)
	MUST_CHECK;
void profile_free(struct profile *profile);
DEFINE_AUTO(profile_free, struct profile *)

/* Site ids are below sites_count(profile->session->sites). */
static inline struct site *profile_site(const struct profile *profile, uint32_t id)
{
	return sites_at(profile->session->sites, id);
}

/* For sinks of their own, such as a live view's. One thread at a time may use a profile. */
struct profile *profile_new(struct session *session, const struct profile_options *options);
void profile_add(struct profile *profile, struct worker *worker, const struct sample *sample);
/* The same with the sites chosen by the caller, and a weight. */
void profile_add_sites(struct profile *profile, struct worker *worker, const struct sample *sample, uint32_t site,
		       const uint32_t *stack, uint32_t depth, uint64_t period);
/* Moves everything in `other` into `profile`, and frees `other`. */
void profile_merge(struct profile *profile, struct profile *other);
/* Scales every sum by numerator / denominator, and drops the entries that reach 0. Rounding favours none. */
void profile_decay(struct profile *profile, unsigned numerator, unsigned denominator);
/* After the session has got new sites and a new machine: takes the profile there, and keeps its binaries. */
void profile_move(struct profile *profile, const struct sites *old);
