/* What every format starts from: the event to export, its stacks in a repeatable order, and the frames of a site. */
#pragma once

#include "util/base/sort.h"
#include "util/export/export.h"

struct selection {
	const struct profile *profile;
	const struct event *event;
	VECTOR(const struct profile_entry *) entries; /* by first sample */
	bool by_period;
	uint64_t samples;
	struct profile *own_profile; /* or NULL */
};

/* Fills a zeroed selection, and fails if there are no samples. Looks up the entries' sites on all threads. */
struct error *selection_init(struct selection *selection, const struct profile *profile,
			     const struct export_options *options, enum source_detail detail) MUST_CHECK;
/* The same, running the session's pipeline first. */
struct error *selection_read(struct selection *selection, struct session *session, const struct export_options *options,
			     enum source_detail detail) MUST_CHECK;
void selection_deinit(struct selection *selection);

static inline const struct profile_context *selection_context(const struct selection *selection,
							      const struct profile_entry *entry)
{
	return &selection->profile->contexts.items[entry->context];
}

static inline uint64_t selection_weight(const struct selection *selection, const struct profile_entry *entry)
{
	return selection->by_period ? entry->period : entry->samples;
}

/* Site ids, innermost first. A sample without a call chain has a stack of one. */
struct site_stack {
	const uint32_t *sites;
	uint32_t depth;
};

static inline struct site_stack entry_stack(const struct profile_entry *entry)
{
	return entry->depth ? (struct site_stack){ entry->stack, entry->depth }
			    : (struct site_stack){ &entry->site, 1 };
}

/* An array by event index, for the moment of each event's first sample. It starts as UINT64_MAX, for none. */
uint64_t *first_moments_new(const struct recording *recording);
/* The event that the options name, or else the first to be sampled. Says so if that leaves samples out. */
struct error *choose_event(const struct recording *recording, const struct export_options *options,
			   const uint64_t *first_moments, const struct event **event) MUST_CHECK;
/* Whether the event's period is in nanoseconds. */
bool event_is_clock(const struct event *event);

/* Puts items that are keyed by thread in the order of their moments, which is the same in every run. */
void sort_by_moment(struct sort_item *items, size_t count, uint64_t (*moment_of)(const void *pointer));

/* Looks up the sites whose byte in `wanted` is set, on all threads. */
void look_up_sites(const struct session *session, const uint8_t *wanted, enum source_detail detail);

struct named_frame {
	const char *function; /* or NULL */
	const char *file;     /* or NULL; only with SOURCE_LINES */
	uint32_t line;
};

typedef VECTOR(struct named_frame) named_frame_vector;

/* Replaces `frames` with the site's symbol and then, if the session shows them, the functions inlined into it. */
void site_frames(const struct session *session, struct site *site, enum source_detail detail,
		 named_frame_vector *frames);
/* What stands for a function without a name: "[libc.so.6]" or "[unknown]". */
void put_nameless(struct outbuf *out, const struct site *site);

static inline bool site_is_kernel(const struct site *site)
{
	return site->cpumode == PERF_RECORD_MISC_KERNEL || site->cpumode == PERF_RECORD_MISC_GUEST_KERNEL;
}

/* The title given, or else the recorded command or the file's name, for the caller to free. */
char *export_title(const struct recording *recording, const struct export_options *options);
/* When a recording of that length began, in nanoseconds since 1970, judged by its file's date. 0 for a pipe. */
uint64_t recording_start_date(const struct recording *recording, uint64_t duration);
