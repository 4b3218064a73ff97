/* The part of probe_set_define() that follows opening the target, for callers with several definitions. */
#pragma once

#include "util/probe/spec.h"
#include "util/probe/target.h"

struct error *probe_set_define_in(struct probe_set *set, struct target *target, const struct probe_spec *spec)
	MUST_CHECK;

/* Appends the line for kprobe_events or uprobe_events, without a newline. */
void probe_place_command(const struct probe_event *event, const struct probe_place *place, struct outbuf *command);
