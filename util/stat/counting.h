/* Counts events while a command or a target runs, once or repeatedly, and prints or stores what it finds. */
#pragma once

#include "util/live/control.h"
#include "util/live/workload.h"
#include "util/stat/print.h"

struct counting_options {
	struct event_selection selection;
	int detail; /* how many sets of cache events to add */
	bool no_events, all_user, all_kernel;
	struct target_options target;
	struct control control;
	enum aggregation aggregation;
	bool scale;

	char *const *command;	    /* or NULL */
	const char *before, *after; /* shell commands around each run, or NULL */
	bool sync;
	int runs;		    /* 0 is until interrupted */
	uint64_t interval, timeout; /* nanoseconds, or 0 */
	int interval_count;
	bool summary; /* after intervals */

	const char *data_path;		 /* also store the counts there, or NULL */
	const char *const *command_line; /* for its header */
	int stop_fd;			 /* stop once this is readable */
};

void counting_options_deinit(struct counting_options *options);

/* `workload` is zeroed. It is left as that of the last run, for the caller to end. */
struct error *counting_run(struct counting_options *options, struct stat_printer *printer, struct workload *workload)
	MUST_CHECK;
