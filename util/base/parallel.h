/* Threads. Those started here block asynchronous signals, which therefore reach the main thread. */
#pragma once

#include <pthread.h>
#include <time.h>

#include "util/base/compiler.h"

/* How many threads to use: PERF_THREADS if it is set, else the CPUs that we may run on, up to 64. */
unsigned parallel_width(void);

pthread_t thread_start(void *(*run)(void *), void *argument);

/*
 * Calls run(context, index, thread) once for each index below `count`, and returns when all have. Indexes start in
 * rising order. `thread` is below parallel_width(), for per-thread scratch space.
 */
void parallel_for(size_t count, void (*run)(void *context, size_t index, unsigned thread), void *context);

static inline uint64_t monotonic_nanoseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NSEC_PER_SEC + (uint64_t)now.tv_nsec;
}
