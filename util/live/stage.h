/*
 * A stage lets a higher layer take part in a recording: to unwind samples on their way to the file, to drain AUX
 * rings, or to add records of its own. Embed the struct, and fill in the calls that are needed. All are made on the
 * thread that calls the recorder, in the order below, and only that thread may use the writer.
 */
#pragma once

#include "util/data/writer.h"
#include "util/live/ring.h"

/* The recorder's parts. They keep their addresses from the first call to the last. */
struct recorder_parts {
	event_list events;
	struct target target;
	struct data_writer *writer;
	size_t ring_size;      /* as wished; 0 until the recorder has chosen, after `configure` */
	struct ring_set rings; /* from `opened` on */
};

struct record_stage {
	/* The attrs are complete and not yet opened. The stage may change them, and `ring_size`. */
	struct error *(*configure)(struct record_stage *stage, struct recorder_parts *parts);
	/* The events are open and the rings mapped. Features that a pipe is to carry must be added now. */
	struct error *(*opened)(struct record_stage *stage, struct recorder_parts *parts);
	/* Changes the copy of an event's attr that goes into the file. */
	void (*describe)(struct record_stage *stage, const struct live_event *event, struct event_attr *attr);
	/* The header is written and no record is yet. */
	void (*begun)(struct record_stage *stage, struct recorder_parts *parts);
	/*
	 * Whole records, valid during the call: first the made-up ones, then those of one ring at a time. At most one
	 * stage has this call. It then does the writing: data_writer_append(), and data_writer_end_round() once it
	 * has appended all that came before an `end_round`.
	 */
	void (*records)(struct record_stage *stage, struct recorder_parts *parts, struct span records);
	/* Each ring has been emptied once more. With `last`, the events are off and all must be appended on return. */
	void (*end_round)(struct record_stage *stage, struct recorder_parts *parts, bool last);
	/* Always made, even if no other was. The rings and events are still there. */
	void (*destroy)(struct record_stage *stage);
};
