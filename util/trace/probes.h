/* The probes of --probe, which last for one run. */
#pragma once

#include "util/base/janitor.h"
#include "util/probe/probe.h"
#include "util/trace/trace.h"

struct run_probes {
	struct probe_set set;
	struct janitor janitor; /* removes them */
};

/* Places the probes in the program that is to be traced, and adds their events. Call it before starting threads. */
struct error *run_probes_place(struct run_probes *probes, struct trace_options *options) MUST_CHECK;
/* Close their events first. */
void run_probes_remove(struct run_probes *probes);
