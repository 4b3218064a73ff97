/* From a place in a binary to the source: which inlined functions it is in, and on which lines. Thread-safe. */
#pragma once

#include "util/elf/binary.h"

struct source_frame {
	const char *function; /* qualified, without parameters; NULL in the last frame, which the symbol names */
	uint64_t instance;    /* tells two inlined copies of one function apart within the binary */
	/* Where execution stands in this function: the innermost frame's line, or the call of the frame before. */
	const char *file; /* a path, or NULL */
	uint32_t line;	  /* or 0 */
};

/* Innermost first. All but the last frame are inlined. */
struct source_chain {
	uint32_t count;
	struct source_frame frames[];
};

enum source_detail {
	SOURCE_INLINES, /* `file` and `line` may be left out, so that no line table is read */
	SOURCE_LINES,
};

/* Opens the debug data now, so that a later look-up does not wait. */
void source_prepare(struct binary *binary, enum source_detail detail);

/* NULL where there is no debug data, and perhaps where SOURCE_INLINES finds nothing inlined. Lives with the binary. */
const struct source_chain *source_find(struct binary *binary, uint64_t offset, enum source_detail detail);
