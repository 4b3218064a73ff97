/*
 * Batches of records on their way through threads, which come out in the order that they went in. One thread owns the
 * queue and calls all of this; it never does a batch's work, so that it is always free to empty the kernel's rings.
 */
#pragma once

#include "util/base/outbuf.h"

struct batch {
	struct outbuf input, output;
	bool ends_round;
	/* Private. */
	bool done;
	struct batch *next;
};

struct batch_work {
	void *context;
	void *(*start)(void *context); /* makes a thread's state */
	void (*run)(void *state, struct batch *batch);
	void (*finish)(void *state);
};

struct batch_queue;

struct batch_queue *batch_queue_new(const struct batch_work *work);
/* Drops what is left. */
void batch_queue_free(struct batch_queue *queue);

/* Appends an empty batch, which is the owner's to fill until it is released. */
struct batch *batch_queue_add(struct batch_queue *queue);
/* Lets the threads have every batch up to this one. More threads start while they fall behind. */
void batch_queue_release(struct batch_queue *queue, struct batch *last);
/* How many batches have been released and not yet taken back. */
size_t batch_queue_backlog(const struct batch_queue *queue);
/* The oldest released batch if it is done, valid until the next add; else NULL, or with `wait` it waits for it. */
struct batch *batch_queue_take(struct batch_queue *queue, bool wait);
