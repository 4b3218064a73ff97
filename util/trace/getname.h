/*
 * File names without BPF. A probe:vfs_getname event says which name the kernel has just fetched, but not for which
 * argument; and one that is placed a line too early gives the name that an earlier call fetched. So before a probe is
 * believed it is tried, on calls of our own whose names are known.
 */
#pragma once

#include "util/live/event.h"
#include "util/syscall/call.h"

#define GETNAME_EVENTS "probe:vfs_getname*"
#define GETNAME_FIELD "pathname"

struct getname_probes {
	string_vector trusted; /* "probe:vfs_getname" and so on */
	bool refused;	       /* one gave a wrong name */
	/* The calls with two paths, by the order in which the kernel fetches them. That is the compiler's choice. */
	string_vector first_first, last_first;
	/* The trial's events stay open, because closing the last user of a kprobe takes an RCU grace period. */
	event_list trial;
};

void getname_probes_find(struct getname_probes *probes);
void getname_probes_deinit(struct getname_probes *probes);

/*
 * Gives the call the name that was fetched after `earlier` others, or takes its names away if they now look
 * doubtful. `name.data` is NULL for a fault. True if more names are due.
 */
bool getname_apply(const struct getname_probes *probes, struct call *call, unsigned earlier, struct span name);
/* For a call that has ended after `seen` names. */
void getname_settle(struct call *call, unsigned seen);
