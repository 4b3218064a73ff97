/*
 * An open perf.data: a file, a pipe or a directory, compressed or not, in either byte order. Opening it reads what
 * it says about itself; recording_next() then gives its records in the order stored, in this machine's byte order.
 */
#pragma once

#include "util/abi/sample.h"
#include "util/base/cursor.h"
#include "util/base/error.h"
#include "util/base/hash.h"
#include "util/data/format.h"
#include "util/data/stream.h"

struct event {
	struct event_attr attr;
	const char *name;
	bool has_recorded_name; /* otherwise the name is made from the attr */
	uint32_t index;		/* in the recording's `events` */
	VECTOR(uint64_t) ids;
	struct word_position time_position;

	const struct event *leader; /* itself, outside a group */
	uint32_t group_size;	    /* in a leader: how many events follow, itself included; otherwise 1 */
	const char *group_name;	    /* in a leader, or NULL */

	const struct tracepoint *tracepoint; /* filled in by whoever parses the tracing data */
};

/* An entry of the build-id table. */
struct recorded_binary {
	const char *path;
	struct build_id build_id;
	uint8_t cpumode;
};

struct recording {
	const char *path;
	bool is_pipe, swapped;
	struct file_header header; /* all zero for a pipe */
	time_t modified;

	VECTOR(struct event *) events;
	VECTOR(struct recorded_binary) binaries;
	/* As stored, with `data` NULL if absent. Read them through recording_feature(). */
	struct span features[FEATURE_COUNT];
	const char *hostname, *os_release, *arch;     /* or NULL */
	struct span trace_info;			      /* the body of AUXTRACE_INFO, or empty */
	uint64_t first_sample_time, last_sample_time; /* or 0 */

	/* Whether every record has a time. If not, the stored order is the only one. */
	bool timed;
	struct word_position id_position;
	struct intmap events_by_id;
	VECTOR(struct mapped_file *) files;
	struct arena arena;
	struct stream stream;
};

/* The path "-" is standard input. */
struct error *recording_open(const char *path, struct recording **recording) MUST_CHECK;
/* Reads from a descriptor, and takes it over. `name` is for messages. */
struct error *recording_open_fd(int fd, const char *name, struct recording **result) MUST_CHECK;
void recording_close(struct recording *recording);
DEFINE_AUTO(recording_close, struct recording *)

/* Appends an event, such as one that a trace decoder makes up. `name` may be NULL. */
struct event *recording_add_event(struct recording *recording, const struct event_attr *attr, const char *name);

/* The event that a kernel record belongs to, or NULL. */
static inline const struct event *recording_event_of(const struct recording *recording,
						     const struct record_header *record)
{
	uint64_t id = recording->events.count > 1 ? record_word(record, recording->id_position) : 0;
	/* Records that the tool made up have id 0. */
	if (id)
		return intmap_get(&recording->events_by_id, id);
	return recording->events.count ? recording->events.items[0] : NULL;
}

static inline struct cursor recording_feature(const struct recording *recording, enum feature feature)
{
	return cursor_over(recording->features[feature].data, recording->features[feature].size, recording->swapped);
}

/* A string inside a feature: its padded size, then its bytes. */
const char *feature_string(struct cursor *in);

/*
 * The next record, or NULL at the end. Any payload (record_payload_size()) follows it in memory. It stays valid
 * until stream_release() is given a later position. Damage ends the records with one warning.
 */
static inline const struct record_header *recording_next(struct recording *recording)
{
	return stream_next(&recording->stream);
}
