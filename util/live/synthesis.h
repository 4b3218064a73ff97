/* The kernel reports only changes. These make up, from /proc, the records for what was there before the start. */
#pragma once

#include "util/base/outbuf.h"
#include "util/live/event.h"

/* Records go into `out` with time 0, ending as those of an event with this attr do. */
struct synthesis {
	struct outbuf *out;
	const struct event_attr *attr;
	bool data_mappings;
};

/* The mappings of the kernel and its modules. False if their addresses are hidden from this user. */
bool synthesize_kernel(const struct synthesis *synthesis);
void synthesize_comm(const struct synthesis *synthesis, pid_t pid, pid_t tid, const char *comm);
/* The names of a process's threads, and its mappings. Either may be left out. */
void synthesize_process(const struct synthesis *synthesis, pid_t pid, bool threads, bool mappings);
/* Says that the kernel dropped records of the counter. */
void synthesize_lost(const struct synthesis *synthesis, const struct counter *counter, uint64_t count, uint64_t time);
/* Says which ring, CPU and thread each id belongs to. */
void synthesize_id_index(struct outbuf *out, const event_list *events);
