/* The queue of jobs, the threads that run them, and the writing of their text in order. */
#include "util/pipeline/pipeline.h"

#include <inttypes.h>

#include "util/base/parallel.h"
#include "util/pipeline/sequencer.h"

enum {
	JOBS_PER_THREAD = 8
};

struct slot {
	struct job *job;
	struct outbuf text;
	bool done;
};

/* Job numbers only rise, and retired <= written <= started <= submitted. Job N is in slot N % slot_count. */
struct pipeline {
	const struct sink *sink;
	struct session *session;
	atomic_bool stopped;

	pthread_mutex_t lock;
	pthread_cond_t job_submitted, text_written;
	struct slot *slots;
	size_t slot_count;
	uint64_t retired, written, started, submitted;
	bool writing, closing;
	VECTOR(struct outbuf) spare_buffers;

	/* The first is the sequencer's. The others' threads start as they are needed. */
	struct worker **workers;
	pthread_t *threads;
	unsigned width, worker_count, idle_count;
};

static struct slot *slot_of(const struct pipeline *pipeline, uint64_t number)
{
	return &pipeline->slots[number % pipeline->slot_count];
}

static void write_text(const struct pipeline *pipeline, struct outbuf *text)
{
	if (!text->size)
		return;
	if (pipeline->sink->write)
		pipeline->sink->write(pipeline->sink->context, text);
	else
		outbuf_print(text);
	text->size = 0;
}

/* Whoever finishes the oldest job writes it and those after it, so that nobody waits for a turn. */
static void write_finished_jobs(struct pipeline *pipeline)
{
	while (!pipeline->writing && pipeline->written < pipeline->started &&
	       slot_of(pipeline, pipeline->written)->done) {
		struct outbuf text = slot_of(pipeline, pipeline->written)->text;
		if (text.size) {
			pipeline->writing = true;
			pthread_mutex_unlock(&pipeline->lock);
			write_text(pipeline, &text);
			pthread_mutex_lock(&pipeline->lock);
			pipeline->writing = false;
		}
		if (text.data)
			vector_push(&pipeline->spare_buffers, text);
		pipeline->written++;
		pthread_cond_broadcast(&pipeline->text_written);
	}
}

/* Called, like all that touches the queue, with the lock held. */
static void run_next_job(struct pipeline *pipeline, struct worker *worker)
{
	const struct sink *sink = pipeline->sink;
	struct slot *slot = slot_of(pipeline, pipeline->started++);
	if (pipeline->spare_buffers.count)
		worker->out = vector_pop(&pipeline->spare_buffers);
	pthread_mutex_unlock(&pipeline->lock);
	if (!worker->job)
		worker->sink_state = sink->start ? sink->start(sink->context, worker) : sink->context;
	worker->job = slot->job;
	if (!pipeline->stopped)
		slot->job->run(slot->job, worker);
	pthread_mutex_lock(&pipeline->lock);
	slot->text = worker->out;
	slot->done = true;
	worker->out = (struct outbuf){ 0 };
	write_finished_jobs(pipeline);
}

void pipeline_flush_text(struct worker *worker)
{
	struct pipeline *pipeline = worker->pipeline;
	pthread_mutex_lock(&pipeline->lock);
	while (pipeline->written < worker->job->number)
		pthread_cond_wait(&pipeline->text_written, &pipeline->lock);
	pthread_mutex_unlock(&pipeline->lock);
	write_text(pipeline, &worker->out);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct pipeline *pipeline = worker->pipeline;
	LOCK_SCOPE(&pipeline->lock);
	while (!pipeline->closing) {
		if (pipeline->started < pipeline->submitted) {
			run_next_job(pipeline, worker);
		} else {
			pipeline->idle_count++;
			pthread_cond_wait(&pipeline->job_submitted, &pipeline->lock);
			pipeline->idle_count--;
		}
	}
	return NULL;
}

static void add_worker(struct pipeline *pipeline)
{
	unsigned index = pipeline->worker_count++;
	/* Padded, so that no two workers write to one cache line. */
	struct worker *worker = pipeline->workers[index] = xcalloc(1, sizeof(*worker) + 64);
	worker_init(worker, pipeline, pipeline->session);
	if (index)
		pipeline->threads[index] = thread_start(work, worker);
}

/* Returns once no more than `allowed` jobs are unretired, running jobs in the meantime. */
static void work_until(struct pipeline *pipeline, uint64_t allowed)
{
	for (;;) {
		if (pipeline->retired < pipeline->written) {
			struct job *job = slot_of(pipeline, pipeline->retired++)->job;
			pthread_mutex_unlock(&pipeline->lock);
			if (job->retire)
				job->retire(job);
			pthread_mutex_lock(&pipeline->lock);
		} else if (pipeline->submitted - pipeline->retired <= allowed) {
			return;
		} else if (pipeline->started < pipeline->submitted) {
			run_next_job(pipeline, pipeline->workers[0]);
		} else {
			pthread_cond_wait(&pipeline->text_written, &pipeline->lock);
		}
	}
}

void pipeline_submit(struct pipeline *pipeline, struct job *job)
{
	LOCK_SCOPE(&pipeline->lock);
	job->number = pipeline->submitted++;
	*slot_of(pipeline, job->number) = (struct slot){ .job = job };
	if (pipeline->idle_count)
		pthread_cond_signal(&pipeline->job_submitted);
	else if (pipeline->worker_count < pipeline->width)
		add_worker(pipeline);
	work_until(pipeline, pipeline->slot_count - 1);
}

void pipeline_drain(struct pipeline *pipeline)
{
	LOCK_SCOPE(&pipeline->lock);
	work_until(pipeline, 0);
}

static void close_workers(struct pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->lock);
	pipeline->closing = true;
	pthread_cond_broadcast(&pipeline->job_submitted);
	pthread_mutex_unlock(&pipeline->lock);
	for (unsigned i = 0; i < pipeline->worker_count; i++) {
		struct worker *worker = pipeline->workers[i];
		if (i)
			pthread_join(pipeline->threads[i], NULL);
		if (worker->job && pipeline->sink->finish)
			pipeline->sink->finish(pipeline->sink->context, worker->sink_state);
		worker_deinit(worker);
		free(worker);
	}
	vector_for_each(buffer, &pipeline->spare_buffers)
		outbuf_deinit(buffer);
	vector_deinit(&pipeline->spare_buffers);
}

struct error *pipeline_run(struct session *session, const struct sink *sink)
{
	enum sink_order order = sequencer_order(session, sink);
	unsigned width = order == SINK_SERIAL ? 1 : parallel_width();
	size_t slot_count = width == 1 ? 1 : JOBS_PER_THREAD * width;
	auto_free struct slot *slots = xcalloc(slot_count, sizeof(*slots));
	auto_free struct worker **workers = xcalloc(width, sizeof(*workers));
	auto_free pthread_t *threads = xcalloc(width, sizeof(*threads));
	struct pipeline pipeline = {
		.sink = sink,
		.session = session,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.job_submitted = PTHREAD_COND_INITIALIZER,
		.text_written = PTHREAD_COND_INITIALIZER,
		.slots = slots,
		.slot_count = slot_count,
		.workers = workers,
		.threads = threads,
		.width = width,
	};
	add_worker(&pipeline);
	struct error *error = sequencer_run(&pipeline, session);
	close_workers(&pipeline);
	if (session->damaged_samples)
		log_warning("%s: %" PRIu64 " damaged samples were left out", session->recording->path,
			    session->damaged_samples);
	return error;
}

void pipeline_stop(struct pipeline *pipeline)
{
	pipeline->stopped = true;
}

bool pipeline_stopped(const struct pipeline *pipeline)
{
	return pipeline->stopped;
}

const struct sink *pipeline_sink(const struct pipeline *pipeline)
{
	return pipeline->sink;
}
