/* Which binaries a recording's samples fell in. */
#pragma once

#include "util/pipeline/session.h"

/*
 * Runs the pipeline, and appends the binaries that hold a sample, a frame of its stack or an end of one of its
 * branches, in the order in which they were first mapped.
 */
struct error *hits_collect(struct session *session, binary_vector *binaries) MUST_CHECK;
