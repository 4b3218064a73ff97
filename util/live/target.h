/* What is measured: a workload, running threads, or whole CPUs. An event is opened once for each CPU and thread. */
#pragma once

#include "util/base/hash.h"
#include "util/base/text.h"

/* As typed. A zeroed struct means the workload, or without one the whole system. */
struct target_options {
	const char *pids, *tids; /* -p and -t: lists of numbers */
	const char *user;	 /* -u: a name or a number */
	const char *cpus;	 /* -C */
	bool all_cpus;		 /* -a */
	bool every_thread;	 /* each thread that now runs, in place of whole CPUs */
	bool no_inherit;	 /* leave out the threads and processes that the target starts */
	/*
	 * Open once per thread, for whichever CPU it runs on. That is enough for counting; but the kernel gives such
	 * an event a ring only if it is not inherited.
	 */
	bool any_cpu;
};

enum target_kind {
	TARGET_WORKLOAD,
	TARGET_TASKS,
	TARGET_SYSTEM,
};

struct target_thread {
	pid_t pid, tid;
};

struct target {
	enum target_kind kind;
	int_vector cpus;		      /* one -1 for any CPU */
	VECTOR(struct target_thread) threads; /* those of one process are adjacent; one of -1 for TARGET_SYSTEM */
	bool inherit;
	bool whole_processes;
	bool wants_every_cpu;
	struct intmap arrivals; /* each CPU that was chosen, to its sysfs_cpu_arrival() */
};

/* `workload` is the process id of a prepared workload, or 0. With -p, -t, -u, -a or -C it only sets the duration. */
struct error *target_init(struct target *target, const struct target_options *options, pid_t workload) MUST_CHECK;
void target_deinit(struct target *target);
/* Adds the threads that whole processes have started since they were listed, and says whether there were any. */
bool target_add_new_threads(struct target *target);
/* Whether any of the threads still runs, or for whole processes any that they have started since. */
bool target_is_alive(const struct target *target);
/* For the end of a measurement. The kernel drops a CPU's events when it goes offline, and opens none when it comes. */
void target_warn_of_missed_cpus(const struct target *target);

/* How many rings its events fill: one for each CPU, or for each thread if they follow it to any CPU. */
static inline size_t target_ring_count(const struct target *target)
{
	return target->cpus.items[0] < 0 ? target->threads.count : target->cpus.count;
}

/* Appends the numbers in /proc (pid 0), or a process's threads, in rising order. */
void proc_list_tasks(pid_t pid, int_vector *ids);
/* A number such as "PPid" from /proc/TID/status, or -1. */
int64_t proc_status_number(pid_t tid, const char *field);
/* A thread's name, for the caller to free, or NULL. */
char *proc_comm(pid_t tid);
