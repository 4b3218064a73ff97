/* What this build can do, under the names that tools look for in upstream's `perf version --build-options`. */
#pragma once

#include "util/base/outbuf.h"

void features_write_all(struct outbuf *out);
/* Writes the line of the feature with this name or macro, and says whether it is built in. */
struct error *features_write_one(const char *name, bool *built_in, struct outbuf *out) MUST_CHECK;
