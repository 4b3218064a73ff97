/*
 * The one printer behind `perf trace`. A source tells it, in time order, when each thread enters and leaves a call.
 * A call's line is held back until it returns, so that it can be whole. If something else has to be printed first,
 * the line ends in "..." and a later one continues it.
 */
#pragma once

#include "util/cli/options.h"
#include "util/syscall/call.h"
#include "util/syscall/summary.h"

struct listing_options {
	bool lines; /* false: only the summary */
	bool summary;
	struct summary_options summary_options;
	bool json;
	bool absolute_time, show_cpu, show_comm;
	bool duration_column;
	bool only_failures;
	uint64_t min_duration;
	uint64_t max_events; /* or 0 */
	int min_stack;
	argument_vector paths; /* globs */
};

/* The frames to go under a line. */
struct stack_text {
	struct outbuf text;
	int depth;
};

struct traced_thread {
	uint32_t pid, tid;
	char comm[WIRE_COMM_SIZE];
	struct outbuf label; /* "comm/tid " */

	struct call call; /* in progress if it has a syscall */
	bool announced;	  /* its first half has been printed */
	bool incomplete;  /* more of its arguments may come, so do not print a first half */
	bool tentative;	  /* forget it unless it returns */
	struct stack_text stack;

	/* The rest is the sources'. */
	struct outbuf file_names[WIRE_FD_SLOTS]; /* mirrors what the BPF program knows it has sent */
	unsigned names_seen;			 /* from vfs_getname, during this call */
	bool compat;				 /* it runs a 32-bit program */
	bool in_exec;
};

struct listing {
	const struct listing_options *options;
	struct syscall_catalog *catalog;
	struct summary summary;
	bool source_tallies; /* the source fills in the summary's calls */

	struct intmap threads;
	struct traced_thread *recent;	   /* the last one looked up */
	struct traced_thread *unannounced; /* the last to enter a call, if nothing has been printed since */
	uint64_t first_time, events_printed, lost;

	struct outbuf out;
	int fd;
	bool is_terminal;
	const char *name;
	struct error *write_error;
};

void listing_init(struct listing *listing, const struct listing_options *options, struct syscall_catalog *catalog,
		  int fd, const char *name);
void listing_deinit(struct listing *listing);

/* Whether a summary that counts every selected call, as the kernel's would, is the one that was asked for. */
bool listing_counts_every_call(const struct listing_options *options);

/* Added if it is new. */
struct traced_thread *listing_thread(struct listing *listing, uint32_t pid, uint32_t tid);
void listing_name_thread(struct listing *listing, struct traced_thread *thread, const char *comm);
/* Exec has given the thread that was `former` the id of its process. */
void listing_renumber_thread(struct listing *listing, uint32_t former, uint32_t pid);
void listing_remove_thread(struct listing *listing, struct traced_thread *thread);

/* Starts thread->call, to which the source may add data until the next thing that it reports. */
void listing_enter(struct listing *listing, struct traced_thread *thread, const struct syscall *syscall,
		   const void *args, uint64_t time, uint32_t cpu);
/* The same for a call whose entry was not seen. */
void listing_enter_unseen(struct listing *listing, struct traced_thread *thread, const struct syscall *syscall,
			  uint64_t time, uint32_t cpu);
void listing_exit(struct listing *listing, struct traced_thread *thread, int64_t result, uint64_t time);

/*
 * Starts a line for something other than a system call, for the caller to go on with in listing->out. In JSON, it
 * goes on with members that each start with a comma. False if no line is wanted.
 */
bool listing_begin_event(struct listing *listing, struct traced_thread *thread, uint64_t time, uint32_t cpu,
			 const struct stack_text *stack, bool is_fault);
void listing_end_event(struct listing *listing, const struct stack_text *stack);

/* Prints the calls in progress as they stand, and stops waiting for their results. */
void listing_abandon_calls(struct listing *listing);
void listing_report_lost(struct listing *listing, uint64_t count);
/* For a live source that has reported all up to `time`: writes what is held, and shows a terminal a blocked call. */
void listing_catch_up(struct listing *listing, uint64_t time);

/* Nothing more is wanted: --max-events has been reached, or the output cannot be written. */
static inline bool listing_is_done(const struct listing *listing)
{
	return listing->write_error ||
	       (listing->options->max_events && listing->events_printed >= listing->options->max_events);
}

/* Prints the calls that have not returned, and the summary. */
struct error *listing_finish(struct listing *listing) MUST_CHECK;
