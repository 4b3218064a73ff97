/* Tells a stack that is whole from one that was cut, by its outermost frames. */
#pragma once

#include "util/machine/site.h"

/* Whether nothing of interest lies beyond `last`, which is in a binary. `before_last` may be NULL. */
bool frame_is_root(struct site *last, struct site *before_last);
