/* A recording's parts as text. */
#pragma once

#include "util/base/outbuf.h"
#include "util/data/recording.h"

/* One line, with its newline, such as "PERF_RECORD_COMM exec: ls:7/7": for script's --show-*-events and for -D. */
void describe_record(const struct record_header *record, struct outbuf *out);

/* The members of an attr that are set, as "type: 1, size: 128, ...", with `equals` and `separator` between. */
void describe_attr(const struct event_attr *attr, const char *equals, const char *separator, struct outbuf *out);

/* One line, such as "{cycles,instructions}". */
void describe_group(const struct recording *recording, const struct event *leader, struct outbuf *out);

/* The comment lines of --header, with their two rules. `full` (-I) adds the topology and caches. */
void describe_header(const struct recording *recording, bool full, struct outbuf *out);
