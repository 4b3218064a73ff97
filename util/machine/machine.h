/*
 * The threads of the traced machine, with their names and address spaces over time. One thread applies records in
 * order while any number ask about any moment up to the last applied, so samples need no sorting to be resolved.
 *
 * A *moment* is a record's timestamp, or its serial number in a recording without timestamps.
 */
#pragma once

#include "util/abi/record.h"
#include "util/base/sort.h"
#include "util/machine/space.h"

#define MOMENT_LAST (UINT64_MAX - 1)

/* A thread as it was for all moments in [from, until). */
struct thread {
	int32_t pid, tid, ppid;
	const char *comm; /* never NULL; equal names have equal pointers; not escaped */
	const struct address_space *user, *kernel;
	const struct address_space *before_exec; /* where the user registers still point while execve runs */
	uint64_t from, until;
};

/* For an address of unknown space. The upper half is the kernel's on any 64-bit machine; elsewhere mappings tell. */
static inline const struct mapping *thread_mapping(const struct thread *thread, uint64_t address)
{
	const struct mapping *mapping = address >> 63 ? NULL : space_find(thread->user, address);
	if (mapping)
		return mapping;
	mapping = space_find(thread->kernel, address);
	/* A recorder that may not see kernel addresses maps the kernel over everything. */
	return mapping && (address >> 63 || mapping->start) ? mapping : NULL;
}

enum mapping_need {
	MAPPINGS_OF_CODE, /* and those of data that replace them */
	MAPPINGS_ALL,
	MAPPINGS_NONE, /* for who asks only about threads */
};

struct machine;

struct machine *machine_new(struct binaries *binaries);
void machine_free(struct machine *machine);
/*
 * For watching the running system without end: a machine that knows nothing from before a moment, and nothing of the
 * threads that have ended. It calls binary_keep() on what is still mapped. The old one can then only be freed.
 */
struct machine *machine_successor(struct machine *machine, uint64_t since);

/* Gives the build id for later mappings of the path that carry none. */
void machine_add_build_id(struct machine *machine, const char *path, const struct build_id *build_id, unsigned cpumode);
/* Whether machine_apply() has a use for records of the type. */
bool machine_wants(uint32_t record_type);
/* Give records in order, keyed by moment. One older than its thread's last change takes effect with that change. */
void machine_apply(struct machine *machine, const struct sort_item *records, size_t count, enum mapping_need need);

/* `pid` may be -1 if only the tid is known. A thread that was never announced is named ":TID". */
struct thread machine_thread(struct machine *machine, int32_t pid, int32_t tid, uint64_t moment);
/* The machine's one copy of a thread's name. Not while other threads use the machine. */
const char *machine_comm(struct machine *machine, const char *comm);
/* Changes whenever a record is applied, which may end the validity of an earlier answer. */
uint64_t machine_generation(const struct machine *machine);
/* The kernel's own binary, or NULL while no record has mapped it. */
struct binary *machine_kernel(struct machine *machine);
/* Calls `visit` on each thread in its last state, by rising tid. */
void machine_for_each_thread(struct machine *machine, void (*visit)(void *context, const struct thread *thread),
			     void *context);
