/*
 * A PMU is a source of events: a core's counters, a memory controller, a trace unit. Its directory in sysfs gives the
 * attr type that selects it, the bits of the attr that each term fills (format/), and named sets of terms (events/).
 */
#pragma once

#include "util/abi/attr.h"
#include "util/live/sysfs.h"

struct pmu {
	char *name, *directory;
	uint32_t type;
	int_vector cpus; /* where its events can be opened; empty for anywhere */
	bool is_core;	 /* it has the generic hardware events */
	bool is_uncore;	 /* it counts for a part of the machine, never for a task */
};

typedef VECTOR(struct pmu) pmu_vector;

/* Fails, with a suggestion, if there is none of that name. */
struct error *pmu_init(struct pmu *pmu, const char *name) MUST_CHECK;
void pmu_deinit(struct pmu *pmu);

/*
 * Appends the PMUs that match, by name. The pattern may have wildcards, and may leave out a leading "uncore_" and a
 * trailing "_NUMBER". A PMU with exactly that name is the only match.
 */
void pmus_find(const char *pattern, pmu_vector *pmus);
void pmus_deinit(pmu_vector *pmus);

/* The bits that a term fills. */
struct pmu_format {
	unsigned word; /* 0 for config, 1 for config1 and so on */
	uint64_t mask;
};

/* False if the PMU has no such term. Every PMU has config and config1 to config4; for those, `pmu` may be NULL. */
bool pmu_format(const struct pmu *pmu, const char *term, struct pmu_format *format);
uint64_t pmu_format_largest(const struct pmu_format *format);
uint64_t pmu_format_get(const struct pmu_format *format, const struct event_attr *attr);
void pmu_format_set(const struct pmu_format *format, struct event_attr *attr, uint64_t value);

/* Each appends names in byte order. */
void pmu_term_names(const struct pmu *pmu, string_vector *names);
void pmu_event_names(const struct pmu *pmu, string_vector *names);
/* The terms behind a named event, or with a suffix such as ".unit" another fact about it. To be freed; may be NULL. */
char *pmu_event_text(const struct pmu *pmu, const char *event, const char *suffix);
