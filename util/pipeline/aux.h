/*
 * Hardware traces in the pipeline. Their buffers are gathered while the records pass, and decoded after the last one,
 * when the machine knows every mapping. The samples that come of them belong to events that are added at the start.
 */
#pragma once

#include "util/base/sort.h"
#include "util/pipeline/pipeline.h"

/* At the end of session_open(): may add events to the recording. */
struct error *aux_open(struct session *session) MUST_CHECK;
void aux_close(struct session *session);
/*
 * From the sequencer, in the stored order, for every record that is neither a sample nor the machine's. `latest` is
 * the greatest moment so far.
 */
struct error *aux_record(struct session *session, const struct record_header *record, uint64_t moment, uint64_t latest)
	MUST_CHECK;
/* After the last batch of ordinary samples is submitted. */
struct error *aux_finish(struct session *session, struct pipeline *pipeline, uint64_t latest) MUST_CHECK;

/* Whether some samples are a trace themselves, and must reach aux_take_samples() in time order. */
bool aux_takes_samples(const struct session *session);
/* Takes such samples out of the records, and says how many records are left. */
size_t aux_take_samples(struct session *session, struct pipeline *pipeline, struct sort_item *records, size_t count);

/* Whether the event only carries a trace, or the records that go with one, and has no samples of its own. */
bool aux_is_carrier(const struct session *session, const struct event *event);
