/* The callers and callees of a function, as text. */
#pragma once

#include "util/ui/stdio.h"

/* Prints those of each function of that name, in each table. */
struct error *butterflies_print(const struct hist *hist, const struct view *view, const char *name,
				const struct stdio_options *options) MUST_CHECK;
