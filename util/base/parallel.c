#include "util/base/parallel.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "util/base/text.h"

enum {
	MOST_THREADS = 64
};

unsigned parallel_width(void)
{
	const char *setting = getenv("PERF_THREADS");
	uint64_t width;
	if (!setting || !text_to_u64(setting, &width)) {
		cpu_set_t allowed;
		width = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : MOST_THREADS;
	}
	return MIN(MAX(width, 1), MOST_THREADS);
}

pthread_t thread_start(void *(*run)(void *), void *argument)
{
	static const int synchronous[] = { SIGBUS, SIGSEGV, SIGFPE, SIGILL, SIGABRT, SIGPIPE };
	sigset_t blocked, before;
	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(synchronous); i++)
		sigdelset(&blocked, synchronous[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	pthread_t thread;
	int failure = pthread_create(&thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (failure)
		die("cannot start a thread: %s", strerror(failure));
	return thread;
}

struct loop {
	void (*run)(void *context, size_t index, unsigned thread);
	void *context;
	size_t count;
	atomic_size_t next_index;
	atomic_uint next_thread;
};

static void *take_indexes(void *argument)
{
	struct loop *loop = argument;
	unsigned thread = loop->next_thread++;
	for (size_t index; (index = loop->next_index++) < loop->count;)
		loop->run(loop->context, index, thread);
	return NULL;
}

void parallel_for(size_t count, void (*run)(void *context, size_t index, unsigned thread), void *context)
{
	struct loop loop = { .run = run, .context = context, .count = count };
	pthread_t threads[MOST_THREADS];
	size_t width = parallel_width(), started = 0;
	while (started + 1 < MIN(width, count))
		threads[started++] = thread_start(take_indexes, &loop);
	take_indexes(&loop);
	while (started)
		pthread_join(threads[--started], NULL);
}
