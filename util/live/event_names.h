/* The names of events that need no look at sysfs or tracefs, and those of libpfm4, which knows each CPU model's. */
#pragma once

#include "util/live/event.h"

struct generic_event {
	const char *name, *alias; /* `alias` may be NULL */
	uint32_t type;
	uint64_t config;
	const char *description;
	enum tool_event tool;
};

/* The hardware, software and tool events. NULL past the last. */
const struct generic_event *generic_event_at(size_t index);
/* By name or alias, in either case, or NULL. */
const struct generic_event *generic_event_find(const char *name);

/* Reads a name such as "L1-dcache-load-misses" into the config of a PERF_TYPE_HW_CACHE event. */
bool cache_event_parse(const char *name, uint64_t *config);
/* Appends the configs of the cache events that make sense. */
typedef VECTOR(uint64_t) config_vector;
void cache_event_configs(config_vector *configs);

/* Fills in an attr from a name such as "INST_RETIRED:ANY_P", "inst_retired.any_p" or "skl::INST_RETIRED". */
bool model_event_parse(const char *name, struct event_attr *attr);

struct model_event {
	const char *pmu, *description;
	char *name; /* in lower case: "inst_retired.any_p" */
};

typedef VECTOR(struct model_event) model_event_vector;

/* Appends the events of this machine's CPU. */
void model_events_list(model_event_vector *events);
void model_events_deinit(model_event_vector *events);
