/* The probes that the running kernel has, as kprobe_events and uprobe_events list them. */
#pragma once

#include "util/probe/probe.h"

/* Appends the events whose GROUP:NAME or NAME passes the filter (see spec.h). They count as installed. */
struct error *probe_set_read_installed(struct probe_set *set, const char *filter) MUST_CHECK;
struct error *probe_event_remove(struct probe_event *event) MUST_CHECK;
