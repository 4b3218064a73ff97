/* Numbered texts that are made on several threads, and printed in order. */
#pragma once

#include <pthread.h>

#include "util/base/outbuf.h"
#include "util/base/vector.h"

struct waiting_text {
	struct outbuf text;
	bool whole;
};

/* A zeroed one waits for number 0. */
struct turns {
	pthread_mutex_t lock;
	_Atomic size_t next;
	VECTOR(struct waiting_text) waiting; /* by number */
};

void turns_deinit(struct turns *turns);
/* Prints the start of a text, if that has grown large and its turn has come. */
void turns_spill(struct turns *turns, size_t number, struct outbuf *text);
/* Takes the rest of a text, and leaves the buffer empty. */
void turns_finish(struct turns *turns, size_t number, struct outbuf *text);
