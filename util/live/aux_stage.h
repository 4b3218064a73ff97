/*
 * Recording a hardware trace. The trace unit fills a second ring, the AUX area, behind each ring of records; this
 * stage maps those and copies them into the file as AUXTRACE records.
 */
#pragma once

#include "util/live/recorder.h"

/*
 * Gives NULL if none of `options->events` is a trace. Otherwise adjusts the options, and must come before
 * recorder_open(). `size` is that of each AUX ring, or 0.
 */
struct error *aux_stage_new(struct recorder_options *options, size_t size, struct record_stage **stage) MUST_CHECK;
