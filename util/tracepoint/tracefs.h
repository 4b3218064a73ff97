/* The running kernel's tracepoints, as tracefs lists them. An event is named "SYSTEM:NAME". */
#pragma once

#include "util/base/outbuf.h"
#include "util/base/vector.h"

/* Where tracefs is mounted, after mounting it if it was not. Fails, with the fix, if this user cannot read it. */
struct error *tracefs_root(const char **root) MUST_CHECK;

/*
 * Appends the events that match, in byte order. `pattern` is "SYSTEM:NAME" with shell wildcards on either side.
 * That none matches is no error.
 */
struct error *tracefs_list(const char *pattern, string_vector *events) MUST_CHECK;

/* The number that perf_event_attr.config takes. The error's number is ENOENT if there is no such event. */
struct error *tracefs_id(const char *event, uint64_t *id) MUST_CHECK;
/* Appends the text that describes the event's fields and how to print them. */
struct error *tracefs_format_text(const char *event, struct outbuf *text) MUST_CHECK;
/* Appends a file of tracefs, such as "printk_formats". */
struct error *tracefs_read(const char *relative_path, struct outbuf *text) MUST_CHECK;
