/* The formats of a recording's tracepoints, and the text of their payloads. */
#pragma once

#include "util/base/outbuf.h"

struct tracepoint_formats;
struct tracepoint;

/* Names a kernel address for %ps and %pS, or gives NULL. Called from any thread. */
typedef const char *kernel_symbolizer(void *context, uint64_t address, uint64_t *offset);

struct tracepoint_formats *tracepoint_formats_new(kernel_symbolizer *symbolize, void *context);
void tracepoint_formats_free(struct tracepoint_formats *formats);
/* Adds the formats in perf.data's tracing data. */
struct error *tracepoint_formats_load(struct tracepoint_formats *formats, struct span tracing_data) MUST_CHECK;
/* The tracepoint whose id is an attr's config, or NULL. */
const struct tracepoint *tracepoint_formats_find(struct tracepoint_formats *formats, uint64_t id);

/* "sched:sched_switch" */
const char *tracepoint_name(const struct tracepoint *tracepoint);
/* Appends a sample's raw data as the format prints it, safe for a terminal. Thread-safe. */
void tracepoint_print(const struct tracepoint *tracepoint, struct span raw, struct outbuf *out);
