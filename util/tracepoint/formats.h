/*
 * The formats of a recording's tracepoints, and the text of their payloads.
 *
 * libtraceevent reads an event's fields, and its print format is compiled once into a printer that any thread can run.
 * The few formats that do not compile (they hold C statements or call the kernel) are shown as NAME=VALUE by the
 * library, under a lock.
 */
#pragma once

#include "util/base/outbuf.h"
#include "util/tracepoint/field.h"
#include "util/tracepoint/printer.h"

struct tracepoint_formats;
struct tracepoint;

/* `symbolize` may be NULL. All is thread-safe, and a tracepoint lasts as long as its formats. */
struct tracepoint_formats *tracepoint_formats_new(kernel_symbolizer *symbolize);
void tracepoint_formats_free(struct tracepoint_formats *formats);
DEFINE_AUTO(tracepoint_formats_free, struct tracepoint_formats *)

/* Adds the formats in perf.data's tracing data. After an error, those before the damage have been added. */
struct error *tracepoint_formats_load(struct tracepoint_formats *formats, struct span tracing_data) MUST_CHECK;
/* Adds the format of the running kernel's "SYSTEM:NAME". */
struct error *tracepoint_formats_load_live(struct tracepoint_formats *formats, const char *event,
					   const struct tracepoint **tracepoint) MUST_CHECK;
/* The tracepoint whose id is an attr's config, or NULL. */
const struct tracepoint *tracepoint_formats_find(struct tracepoint_formats *formats, uint64_t id);

/* "sched:sched_switch" */
const char *tracepoint_name(const struct tracepoint *tracepoint);
uint64_t tracepoint_id(const struct tracepoint *tracepoint);
/* The event's own fields in order, without the common_ ones. */
const struct tracepoint_field *tracepoint_fields(const struct tracepoint *tracepoint, size_t *count);
/* Any field, or NULL. */
const struct tracepoint_field *tracepoint_find_field(const struct tracepoint *tracepoint, const char *name);

/* Appends a sample's raw data as the format prints it, safe for a terminal. `kernel` is for `symbolize`. */
void tracepoint_print(const struct tracepoint *tracepoint, struct span raw, const void *kernel, struct outbuf *out);
