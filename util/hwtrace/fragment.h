/*
 * A fragment is a piece of trace that decodes on its own. The recorder copies an AUX ring to the file in buffers of
 * any length, while the kernel writes an AUX record each time the hardware stops: the buffers are cut there.
 */
#pragma once

#include "util/base/vector.h"

/* An AUXTRACE record and its payload. */
struct trace_buffer {
	struct span data;
	uint64_t offset; /* of its first byte, counted over the life of the ring */
	int32_t cpu;	 /* -1 if the ring follows one thread */
	int32_t tid;
	uint64_t time; /* the latest one in its round */
};

/* An AUX record. */
struct trace_extent {
	uint64_t offset, size, flags;
	int32_t cpu, tid; /* -1 if not recorded */
	uint64_t time;
};

struct trace_fragment {
	struct span data; /* part of a mapped file */
	uint64_t ring;	  /* the fragments of a ring follow one another in time */
	int32_t cpu, tid;
	uint64_t start_time, time; /* it was made between these */
	bool raw;		   /* CoreSight: from one source, without frames */
	bool truncated;		   /* the ring was full, and trace was lost after it */
};

struct fragment_cutter {
	VECTOR(struct trace_buffer) buffers;
	VECTOR(struct trace_extent) extents;
};

typedef VECTOR(struct trace_fragment) fragment_vector;

/* Gives the fragments in the order of their ends. Bytes that two snapshots share appear once. */
void fragment_cutter_cut(struct fragment_cutter *cutter, fragment_vector *fragments);
void fragment_cutter_deinit(struct fragment_cutter *cutter);
