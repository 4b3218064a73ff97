/* Counts and times of calls for each thread: the tables of -s and -S. A zeroed summary is empty. */
#pragma once

#include "util/base/outbuf.h"
#include "util/syscall/catalog.h"

struct summary_row {
	const struct syscall *syscall;
	uint32_t tid;
	uint32_t error;
	struct wire_tally tally;
};

struct summary_thread {
	char comm[WIRE_COMM_SIZE];
	uint32_t tid;
	uint64_t events; /* other than system calls */
	uint64_t major_faults, minor_faults;
};

struct summary {
	VECTOR(struct summary_row) rows;
	struct intmap row_positions;
	VECTOR(struct summary_thread) threads;
	struct intmap thread_positions;
};

struct summary_options {
	bool errors;	/* a line for each errno */
	bool one_table; /* for all threads together */
	bool json;
	int max_rows; /* or 0 */
};

/* Added if it is new. It moves when another is. */
struct summary_thread *summary_thread(struct summary *summary, uint32_t tid);
void summary_add_tally(struct summary *summary, uint32_t tid, const struct syscall *syscall, int error,
		       const struct wire_tally *tally);
void summary_add_call(struct summary *summary, uint32_t tid, const struct syscall *syscall, int error,
		      uint64_t duration);
void summary_print(const struct summary *summary, const struct summary_options *options, uint64_t lost,
		   struct outbuf *out);
void summary_deinit(struct summary *summary);
