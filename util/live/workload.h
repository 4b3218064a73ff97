/*
 * The command that is measured. It is forked first and held just before its exec, so that events can be opened on
 * its process id and miss nothing:
 *
 *	CLEANUP(workload_deinit) struct workload workload = { 0 };
 *	TRY(workload_prepare(&workload, argv, false));
 *	...open events...
 *	TRY(workload_start(&workload));
 *	...until workload_has_ended(), for which exit_fd can be polled...
 *	workload_end(&workload);
 */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "util/base/error.h"

struct workload {
	pid_t pid; /* 0 if there is no workload; every function but workload_prepare() then does nothing */
	const char *name;
	int exit_fd; /* readable once it has ended */
	int gate_fd;
	bool ended, terminated; /* `terminated`: workload_end() had to stop it */
	int wait_status;
	struct rusage usage;
};

/* `output_to_stderr` keeps its output out of a recording that goes to our standard output. */
struct error *workload_prepare(struct workload *workload, char *const *argv, bool output_to_stderr) MUST_CHECK;
/* Returns once the exec has succeeded or failed. */
struct error *workload_start(struct workload *workload) MUST_CHECK;
/* Does not wait. */
bool workload_has_ended(struct workload *workload);
void workload_wait(struct workload *workload);
/* Sends SIGTERM if it still runs, and waits for it. */
void workload_end(struct workload *workload);
/* As a shell would give it: 128 plus the number of a fatal signal. 0 if our SIGTERM ended it. */
int workload_exit_status(const struct workload *workload);
/* Ends it too. */
void workload_deinit(struct workload *workload);
