/* Hardware traces in the pipeline: AUX data becomes samples. */
#pragma once

#include "util/pipeline/pipeline.h"

/* At the end of session_open(): may add events to the recording. */
struct error *aux_open(struct session *session) MUST_CHECK;
void aux_close(struct session *session);
/* From the sequencer, in the stored order, for every record that is neither a sample nor the machine's. */
struct error *aux_record(struct session *session, struct pipeline *pipeline, const struct record_header *record,
			 uint64_t moment) MUST_CHECK;
/* After the last batch of ordinary samples is submitted. */
struct error *aux_finish(struct session *session, struct pipeline *pipeline) MUST_CHECK;
