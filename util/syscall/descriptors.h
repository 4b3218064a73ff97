/*
 * Which file each descriptor names, worked out from the calls alone, for sources that cannot ask the kernel. What
 * cannot be known has no name. A zeroed table is empty.
 */
#pragma once

#include "util/syscall/call.h"

struct descriptors {
	struct intmap by_process; /* each to a table of open files */
	bool disabled;		  /* some calls go unseen */
};

/* The calls that the table must see, whether or not they are shown. */
bool descriptors_depend_on(const struct syscall *syscall);

/* Starts a process off with what /proc says that it has open. */
void descriptors_seed(struct descriptors *descriptors, uint32_t pid);
/* Forgets the descriptors that /proc now says otherwise of: they changed before their calls could be seen. */
void descriptors_confirm(struct descriptors *descriptors);
void descriptors_fork(struct descriptors *descriptors, uint32_t parent, uint32_t child);
void descriptors_forget_process(struct descriptors *descriptors, uint32_t pid);
/* After lost events, no name can be trusted. */
void descriptors_forget_all(struct descriptors *descriptors);
void descriptors_deinit(struct descriptors *descriptors);

/* Adds the names of the call's descriptors to its data. */
void descriptors_enter(struct descriptors *descriptors, uint32_t pid, struct call *call);
/* Learns from a call that is about to be given its result. */
void descriptors_exit(struct descriptors *descriptors, uint32_t pid, const struct call *call, int64_t result);
