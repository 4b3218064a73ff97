/*
 * The events of a measurement on the running kernel. A list is parsed from what users type, its attrs are completed
 * by the command (sampling.h does it for recordings), and it is then opened on a target:
 *
 *	CLEANUP(event_list_deinit) event_list events = { 0 };
 *	TRY(event_list_parse(&events, "{cycles,instructions}:u,sched:sched_switch"));
 *	TRY(event_list_open(&events, &target, 0));
 *	event_list_enable(&events);	unless the target is a workload, whose exec does it
 */
#pragma once

#include "util/abi/attr.h"
#include "util/live/target.h"

/* One descriptor of an open event. */
struct counter {
	int fd;
	int cpu;	       /* or -1 */
	pid_t tid;	       /* or -1 */
	uint32_t cpu_index;    /* in the target's `cpus` */
	uint32_t thread_index; /* in its `threads` */
	uint64_t id;	       /* what its records carry */
};

/* Which of the target's rings it writes to. */
static inline uint32_t counter_ring(const struct counter *counter)
{
	return counter->cpu >= 0 ? counter->cpu_index : counter->thread_index;
}

/* Times that `stat` measures itself. */
enum tool_event {
	TOOL_NONE,
	TOOL_DURATION,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
};

enum choice {
	CHOICE_DEFAULT,
	CHOICE_NO,
	CHOICE_YES,
};

struct live_event {
	char *name;
	struct event_attr attr; /* a period or frequency here overrides the command's */
	char *tracepoint;	/* "SYSTEM:NAME", or NULL */
	char *filter;		/* or NULL */
	char *cgroup;		/* or NULL */
	enum tool_event tool;

	char *pmu;	 /* NULL for the generic events */
	int_vector cpus; /* the only ones on which it is opened; empty for all */
	bool uncore;
	bool is_twin; /* the previous event of this name is the same one on another PMU */
	double scale;
	char *unit; /* or NULL */

	struct live_event *leader; /* itself, outside a group */
	bool grouped;		   /* it was written in braces */
	char *group_name;	   /* in a leader, or NULL */

	/* From its terms and modifiers. */
	char *call_graph, *branch_filter; /* as --call-graph and -j take them, or NULL */
	char *sink;			  /* @NAME, or NULL */
	string_vector terms;		  /* the names of the PMU's terms that were given */
	uint32_t stack_size;
	enum choice time, inherit;
	bool has_privileges; /* u, k or h was given, so the kernel's refusal of one is final */
	bool most_precise, sample_read, weak_group;

	bool is_default;   /* the user did not ask for it */
	bool always_on;	   /* OPEN_DISABLED and event_list_disable() leave it running */
	bool whole_stacks; /* it asks for CALL_GRAPH_WHOLE, with a copy of `stack_size` unless that is 0 */
	bool switched_off; /* by live_event_switch() */
	bool demoted;	   /* the kernel allowed only user space */
	bool unsupported;  /* see OPEN_OPTIONAL */
	VECTOR(struct counter) counters;
};

/* It owns its events. A group's members follow their leader. */
typedef VECTOR(struct live_event *) event_list;

struct live_event *event_list_add(event_list *events, const char *name, uint32_t type, uint64_t config);
/* Closes and removes the events from this position on. */
void event_list_truncate(event_list *events, size_t count);
void event_list_deinit(event_list *events);

/* Appends the trimmed pieces between the commas that lie outside braces, slashes and quotes. */
struct error *event_text_split(const char *text, string_vector *items) MUST_CHECK;
/* Appends the events of one -e option. After an error the list is as it was. */
struct error *event_list_parse(event_list *events, const char *text) MUST_CHECK;
/* Narrows the event's filter, which the kernel applies, by another expression. */
void live_event_add_filter(struct live_event *event, const char *filter);

/* What -e, --filter and --exclude-perf build. The last two apply to the events of the latest -e. */
struct event_selection {
	event_list events;
	size_t latest;
	size_t placed; /* how many events -G has dealt with */
};

/* Option callbacks whose target is a struct event_selection. */
struct error *option_event(void *target, const char *value, bool negated);
struct error *option_event_filter(void *target, const char *value, bool negated);
struct error *option_exclude_perf(void *target, const char *value, bool negated);

static inline bool live_event_is(const struct live_event *event, uint32_t type, uint64_t config)
{
	/* The upper half of a generic hardware event's config names a PMU. */
	bool is_generic = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
	return !event->tool && event->attr.type == type &&
	       (is_generic ? event->attr.config & UINT32_MAX : event->attr.config) == config;
}

enum open_flag {
	OPEN_DISABLED = 1 << 0, /* a workload's exec does not enable the events */
	OPEN_OPTIONAL = 1 << 1, /* an event that this machine lacks is marked `unsupported`, and is no error */
};

/*
 * Opens the events, disabled, and sets their attrs' `size`, `disabled`, `enable_on_exec` and `inherit`. Attrs and
 * names change to what the kernel allows: user space only (":u"), less precision, and for sampling cpu-clock in
 * place of cycles. A refusal gives the cause and the fix.
 */
struct error *event_list_open(event_list *events, const struct target *target, unsigned flags) MUST_CHECK;
/* The same, but also catches the threads that the target starts meanwhile, and adds them to it. */
struct error *event_list_attach(event_list *events, struct target *target, unsigned flags) MUST_CHECK;
/* They can be opened again afterwards. */
void event_list_close(event_list *events);
void live_event_close(struct live_event *event);

void live_event_switch(struct live_event *event, bool on);
void event_list_enable(const event_list *events);
void event_list_disable(const event_list *events);

/* What read() gives for a counter whose read_format lacks PERF_FORMAT_GROUP. Members not in the format are 0. */
struct counter_reading {
	uint64_t value, enabled, running, lost;
};

bool counter_read(const struct counter *counter, const struct event_attr *attr, struct counter_reading *reading);

/* Whether the kernel knows the flags and formats in this attr, tried on a dummy event. */
bool kernel_accepts(struct event_attr attr);
