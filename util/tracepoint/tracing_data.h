/*
 * Tracing data: the blob in a perf.data that carries the formats of its tracepoints, so that their samples can be
 * read on any machine. It holds the same bytes in a file's TRACING_DATA feature and after a pipe's record.
 */
#pragma once

#include "util/base/outbuf.h"
#include "util/base/vector.h"

/* Appends the blob for these "SYSTEM:NAME" events of the running kernel. They may repeat and come in any order. */
struct error *tracing_data_build(const char *const *events, size_t count, struct outbuf *blob) MUST_CHECK;

/* The parts of a blob. They point into it. */
struct tracing_data {
	bool big_endian;
	uint8_t long_size;
	VECTOR(struct tracing_data_format {
		const char *system;
		struct span text;
	}) formats;
	struct span printk_formats; /* the kernel's constant strings, by address */
};

/* After an error, `data` still holds the formats that came before the damage. */
struct error *tracing_data_split(struct tracing_data *data, struct span blob) MUST_CHECK;
void tracing_data_deinit(struct tracing_data *data);
