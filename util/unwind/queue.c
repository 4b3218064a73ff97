#include "util/unwind/queue.h"

#include "util/base/parallel.h"
#include "util/base/vector.h"

enum {
	BATCHES_PER_THREAD = 16, /* one more thread starts for each of these that wait */
	MOST_SPARES = 128,
};

struct batch_queue {
	struct batch_work work;
	VECTOR(pthread_t) threads;
	VECTOR(struct batch *) spares;
	size_t backlog;

	pthread_mutex_t lock;
	pthread_cond_t released, finished;
	/* One list: started batches, then `waiting_count` released ones, then those that the owner still holds. */
	struct batch *oldest, *first_waiting, *first_held, *newest;
	size_t waiting_count;
	bool closing;
};

struct batch_queue *batch_queue_new(const struct batch_work *work)
{
	struct batch_queue *queue = xnew(struct batch_queue);
	*queue = (struct batch_queue){ .work = *work,
				       .lock = PTHREAD_MUTEX_INITIALIZER,
				       .released = PTHREAD_COND_INITIALIZER,
				       .finished = PTHREAD_COND_INITIALIZER };
	return queue;
}

static void batch_free(struct batch *batch)
{
	outbuf_deinit(&batch->input);
	outbuf_deinit(&batch->output);
	free(batch);
}

void batch_queue_free(struct batch_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->closing = true;
	pthread_cond_broadcast(&queue->released);
	pthread_mutex_unlock(&queue->lock);
	vector_for_each(thread, &queue->threads)
		pthread_join(*thread, NULL);
	for (struct batch *batch; (batch = queue->oldest); batch_free(batch))
		queue->oldest = batch->next;
	while (queue->spares.count)
		batch_free(vector_pop(&queue->spares));
	vector_deinit(&queue->spares);
	vector_deinit(&queue->threads);
	free(queue);
}

static void *run_batches(void *argument)
{
	struct batch_queue *queue = argument;
	void *state = queue->work.start(queue->work.context);
	pthread_mutex_lock(&queue->lock);
	while (!queue->closing) {
		if (!queue->waiting_count) {
			pthread_cond_wait(&queue->released, &queue->lock);
			continue;
		}
		struct batch *batch = queue->first_waiting;
		queue->first_waiting = batch->next;
		queue->waiting_count--;
		pthread_mutex_unlock(&queue->lock);
		queue->work.run(state, batch);
		pthread_mutex_lock(&queue->lock);
		batch->done = true;
		pthread_cond_signal(&queue->finished);
	}
	pthread_mutex_unlock(&queue->lock);
	queue->work.finish(state);
	return NULL;
}

struct batch *batch_queue_add(struct batch_queue *queue)
{
	while (queue->spares.count > MOST_SPARES)
		batch_free(vector_pop(&queue->spares));
	struct batch *batch = queue->spares.count ? vector_pop(&queue->spares) : xnew(struct batch);
	*batch = (struct batch){ batch->input, batch->output };
	batch->input.size = batch->output.size = 0;
	LOCK_SCOPE(&queue->lock);
	*(queue->oldest ? &queue->newest->next : &queue->oldest) = batch;
	queue->first_held = queue->first_held ?: batch;
	return queue->newest = batch;
}

void batch_queue_release(struct batch_queue *queue, struct batch *last)
{
	pthread_mutex_lock(&queue->lock);
	if (!queue->waiting_count)
		queue->first_waiting = queue->first_held;
	for (; queue->first_held != last->next; queue->first_held = queue->first_held->next) {
		queue->waiting_count++;
		queue->backlog++;
	}
	bool behind = queue->waiting_count > BATCHES_PER_THREAD * queue->threads.count;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_broadcast(&queue->released);
	if (behind && queue->threads.count < parallel_width())
		vector_push(&queue->threads, thread_start(run_batches, queue));
}

size_t batch_queue_backlog(const struct batch_queue *queue)
{
	return queue->backlog;
}

struct batch *batch_queue_take(struct batch_queue *queue, bool wait)
{
	if (!queue->backlog)
		return NULL;
	LOCK_SCOPE(&queue->lock);
	struct batch *batch = queue->oldest;
	while (wait && !batch->done)
		pthread_cond_wait(&queue->finished, &queue->lock);
	if (!batch->done)
		return NULL;
	queue->oldest = batch->next;
	queue->backlog--;
	vector_push(&queue->spares, batch);
	return batch;
}
