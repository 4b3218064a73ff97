/* What a recording says about itself, in features or in its first records. Private to the reader. */
#pragma once

#include "util/data/recording.h"

struct error *metadata_add_event(struct recording *recording, struct span attr, struct cursor ids) MUST_CHECK;
/* Takes in a record that carries an attr, a feature or a name. Other records are left alone. */
struct error *metadata_read_record(struct recording *recording, const struct record_header *record) MUST_CHECK;
/* Draws the conclusions, once all of it is there. */
struct error *metadata_finish(struct recording *recording) MUST_CHECK;
