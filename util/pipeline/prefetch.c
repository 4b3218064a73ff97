#include "util/pipeline/prefetch.h"

#include "util/base/parallel.h"
#include "util/dwarf/source.h"

struct request {
	struct binary *binary;
	enum prefetch_kind kind;
};

struct prefetcher {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	VECTOR(struct request) requests;
	size_t next, finished;
	VECTOR(pthread_t) threads;
	bool stopping;
};

struct prefetcher *prefetcher_new(void)
{
	return xnew(struct prefetcher);
}

static void *serve(void *argument)
{
	struct prefetcher *prefetcher = argument;
	LOCK_SCOPE(&prefetcher->lock);
	while (!prefetcher->stopping) {
		if (prefetcher->next == prefetcher->requests.count) {
			pthread_cond_wait(&prefetcher->changed, &prefetcher->lock);
			continue;
		}
		struct request request = prefetcher->requests.items[prefetcher->next++];
		pthread_mutex_unlock(&prefetcher->lock);
		if (request.kind == PREFETCH_SYMBOLS)
			binary_load_symbols(request.binary);
		else
			source_prepare(request.binary, request.kind == PREFETCH_LINES ? SOURCE_LINES : SOURCE_INLINES);
		pthread_mutex_lock(&prefetcher->lock);
		prefetcher->finished++;
	}
	return NULL;
}

void prefetcher_add(struct prefetcher *prefetcher, struct binary *binary, enum prefetch_kind kind)
{
	LOCK_SCOPE(&prefetcher->lock);
	vector_push(&prefetcher->requests, (struct request){ binary, kind });
	if (prefetcher->threads.count < MIN(prefetcher->requests.count - prefetcher->finished, parallel_width()))
		vector_push(&prefetcher->threads, thread_start(serve, prefetcher));
	pthread_cond_signal(&prefetcher->changed);
}

void prefetcher_free(struct prefetcher *prefetcher)
{
	pthread_mutex_lock(&prefetcher->lock);
	prefetcher->stopping = true;
	pthread_cond_broadcast(&prefetcher->changed);
	pthread_mutex_unlock(&prefetcher->lock);
	vector_for_each(thread, &prefetcher->threads)
		pthread_join(*thread, NULL);
	vector_deinit(&prefetcher->threads);
	vector_deinit(&prefetcher->requests);
	free(prefetcher);
}
