/*
 * The buffers through which the kernel hands over records. All the events of a list share one ring per CPU, or per
 * thread if they were opened for any CPU. A ring is in time order; two rings are not in order with each other.
 */
#pragma once

#include "util/abi/record.h"
#include "util/base/outbuf.h"
#include "util/live/event.h"

struct ring {
	struct perf_event_mmap_page *control;
	size_t size; /* of the data, which follows the control page */
	int fd;	     /* the counter that it was mapped from */
	int cpu;     /* or -1 */
	pid_t tid;   /* of that counter, or -1 */
};

/* Appends the ring's records, whole, and frees their room for the kernel. */
void ring_take(struct ring *ring, struct outbuf *records);
/*
 * The same, one record at a time and without copying the samples, which with a stack are mostly unused room. `visit`
 * gets each where it lies. Any other record, and one that wraps round, is appended to `records` and given as NULL.
 */
void ring_visit(struct ring *ring, struct outbuf *records,
		void (*visit)(void *context, const struct record_header *sample), void *context);

struct ring_set {
	VECTOR(struct ring) rings;
	int poll_fd;
	size_t living; /* watched counters whose tasks have not all ended */
};

/*
 * Maps rings of `size` bytes, a power of two of at least a page, for open events. If that is more than may be locked,
 * they are smaller. The kernel wakes ring_set_wait() when one is half full, unless the attr says otherwise.
 */
struct error *ring_set_init(struct ring_set *set, const event_list *events, size_t size) MUST_CHECK;
/* A zeroed set may be given too. */
void ring_set_deinit(struct ring_set *set);

/* Makes ring_set_wait() return each time that this descriptor gets more to read. */
void ring_set_watch(struct ring_set *set, int fd);
/* Waits for a ring to fill, a task to end or a watched descriptor, for at most that long; -1 is for ever. */
void ring_set_wait(struct ring_set *set, int milliseconds);

/* Whether ring_set_wait() has seen the end of every task that was measured. */
static inline bool ring_set_has_ended(const struct ring_set *set)
{
	return !set->living;
}

/* Reads -m: a count of pages, or a size with B, K, M or G. Rounds up to a size that a ring can have. */
struct error *ring_parse_size(const char *text, size_t *size) MUST_CHECK;
/* The same as an option callback, whose target is a size_t. */
struct error *option_ring_size(void *target, const char *value, bool negated);
