/* Work that the first thread to need it does, while any others wait. A zeroed `once` has not run. */
#pragma once

#include <stdatomic.h>

#include "util/base/cleanup.h"
#include "util/base/compiler.h"

struct once {
	atomic_bool done;
	pthread_mutex_t lock;
};

/* True for the one caller that must do the work and then call once_end(). For the others, the work is done. */
static inline bool once_begin(struct once *once)
{
	if (likely(atomic_load_explicit(&once->done, memory_order_acquire)))
		return false;
	pthread_mutex_lock(&once->lock);
	if (!once->done)
		return true;
	pthread_mutex_unlock(&once->lock);
	return false;
}

static inline void once_end(struct once *once)
{
	once->done = true;
	pthread_mutex_unlock(&once->lock);
}
