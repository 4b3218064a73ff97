/* Events that count only while the tasks of a control group, such as a container, run. */
#pragma once

#include "util/base/error.h"

/* Opens the directory of a group, named from the root of the hierarchy that has the perf_event controller. */
struct error *cgroup_open(const char *name, int *fd) MUST_CHECK;

/* The callback for -G, whose target is a struct event_selection. */
struct error *option_cgroups(void *target, const char *value, bool negated);
