/* Sets up a cs_etm event from what sysfs says of the PMU and of each CPU's trace unit. */
#pragma once

#include "util/base/outbuf.h"
#include "util/live/event.h"
#include "util/live/pmu.h"

/*
 * Chooses the sink and, where several threads share a ring, has the units trace thread ids and timestamps. Appends
 * the words of the AUXTRACE_INFO record. `cpus` holds one -1 if the event follows a thread to any CPU.
 */
struct error *coresight_configure(const struct pmu *pmu, struct live_event *event, const int_vector *cpus,
				  struct outbuf *words) MUST_CHECK;
