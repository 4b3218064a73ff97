/* CoreSight sinks store the bytes of several trace units in 16-byte frames, which name the unit as it changes. */
#pragma once

#include "util/base/compiler.h"

enum {
	FRAME_SIZE = 16,
	FRAME_SOURCES = 0x80,
};

struct frame_reader {
	void (*take)(void *context, uint8_t source, const uint8_t *bytes, size_t size);
	/* The kernel marks where a wrapped buffer lost trace: nothing carries over. */
	void (*restart)(void *context);
	void *context;
	uint8_t source; /* 0 is padding, and also stands for one that is not yet known */
};

/* Hands over the bytes of whole frames, in order and in runs of one source. */
void frame_reader_read(struct frame_reader *reader, struct span frames);
/* Sets the sources that the frames name. */
void frames_find_sources(struct span frames, bool named[FRAME_SOURCES]);
