/* The pipeline's serial stage. Private to the pipeline. */
#pragma once

#include "util/pipeline/pipeline.h"

/* The sink's order, or a stricter one where the recording's samples depend on those before them. */
enum sink_order sequencer_order(const struct session *session, const struct sink *sink);
/* Reads every record and submits batches. All of them are retired when it returns. */
struct error *sequencer_run(struct pipeline *pipeline, struct session *session) MUST_CHECK;
