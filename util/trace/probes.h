/* The probes of --probe, which last for one run. */
#pragma once

#include "util/probe/probe.h"
#include "util/trace/trace.h"

struct run_probes {
	struct probe_set set;
	pid_t janitor; /* a process that removes them when we end, even by SIGKILL */
	int janitor_fd;
};

/* Places the probes in the program that is to be traced, and adds their events. Call it before starting threads. */
struct error *run_probes_place(struct run_probes *probes, struct trace_options *options) MUST_CHECK;
/* Close their events first. */
void run_probes_remove(struct run_probes *probes);
