/*
 * The BPF program in the kernel, and the ring through which it reports. Nothing is pinned: the kernel unloads it
 * when the tracer's descriptors close, however the tracer ends.
 */
#pragma once

#include "util/base/text.h"
#include "util/syscall/records.h"

struct collector_options {
	struct plan_options plan;
	size_t ring_size;	/* rounded up to a power of two */
	bool everyone;		/* otherwise only those given to collector_want() */
	bool one_command;	/* collector_want() will be given a WANT_COMMAND and nothing else to follow */
	bool inherit;		/* follow new threads and children */
	bool emit, tally;	/* report each call; count the calls in the kernel */
	const int_vector *cpus; /* empty for all */
	size_t most_wants;
};

struct collector;

/* Loads and attaches the program, which reports nothing until collector_set_running(). */
struct error *collector_open(const struct syscall_catalog *catalog, const struct collector_options *options,
			     struct collector **result) MUST_CHECK;
void collector_close(struct collector *collector);
DEFINE_AUTO(collector_close, struct collector *)

/* `id` is a pid or a tid in our own namespace. */
struct error *collector_want(struct collector *collector, int id, enum wire_want want) MUST_CHECK;
void collector_set_running(struct collector *collector, bool running);

/* Becomes readable when the ring is filling up. Short of that, poll every few milliseconds. */
int collector_fd(const struct collector *collector);
/* Hands over the records that are there now. True if so many more have come that there is no time to sleep. */
bool collector_read(struct collector *collector, void (*take)(void *context, struct span record), void *context);
/* How many records have been dropped since the last call. */
uint64_t collector_take_lost(struct collector *collector);

/* These two are for the end of a run. The first counts events that the kernel did not even show the program. */
uint64_t collector_missed(const struct collector *collector);
struct error *collector_add_tallies(struct collector *collector, struct syscall_catalog *catalog,
				    struct summary *summary) MUST_CHECK;
