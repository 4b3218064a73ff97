/*
 * Tells, without parsing them, whether some bytes of debug data can hold a name: either itself, or as a little-endian
 * 32-bit offset into a section of strings.
 */
#pragma once

#include "util/base/cleanup.h"
#include "util/base/compiler.h"

/* Linkers store a string as the tail of a longer one, so every occurrence counts. With `is_path`, so does its start. */
struct needle *needle_new(const char *name, struct span strings, bool is_path);
void needle_free(struct needle *needle);
DEFINE_AUTO(needle_free, struct needle *)

bool needle_is_in(const struct needle *needle, struct span bytes);
