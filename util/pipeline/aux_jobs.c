#include "util/pipeline/aux_jobs.h"

#include <stdio.h>

#include "util/hwtrace/code.h"

enum {
	ERROR_IN_INSTRUCTION_TRACE = 1
};

struct aux_job {
	struct job job;
	struct aux_jobs *owner;
	struct made_batch batch;
	struct aux_job *next_spare;
};

static void deliver_error(struct worker *worker, const struct made_sample *made, const struct sample *id)
{
	const struct sink *sink = pipeline_sink(worker->pipeline);
	struct record_auxtrace_error error = {
		.header = { RECORD_AUXTRACE_ERROR, 0, sizeof(error) },
		.kind = ERROR_IN_INSTRUCTION_TRACE,
		.code = made->period + 1,
		.cpu = made->cpu,
		.pid = made->pid,
		.tid = made->tid,
		.version = 1,
		.ip = made->ip,
		.time = id->time,
	};
	snprintf(error.message, sizeof(error.message), "%s", trace_problem_text(made->period));
	worker->event = NULL;
	if (sink->record && filter_passes_scope(&worker->session->filter, id))
		sink->record(worker->sink_state, worker, &error.header, id);
}

static void run_job(struct job *base, struct worker *worker)
{
	const struct aux_job *job = container_of(base, struct aux_job, job);
	const struct aux_jobs *jobs = job->owner;
	bool timed = worker->session->recording->timed;
	size_t chains_used = 0, branches_used = 0;
	struct sample sample = { .from_trace = true };
	vector_for_each(made, &job->batch.samples) {
		bool in_kernel = address_is_kernel(jobs->arch, made->ip ? made->ip : made->addr);
		sample.ip = made->ip;
		sample.addr = made->addr;
		sample.time = timed ? made->time : 0;
		sample.period = made->period;
		sample.pid = made->pid;
		sample.tid = made->tid;
		sample.cpu = made->cpu;
		sample.misc = sample.cpumode = in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
		sample.branch_flags = made->flags;
		sample.call_depth = made->call_depth;
		sample.instruction_size = made->size;
		sample.thumb = made->isa == ISA_THUMB;
		sample.chain_count = made->chain_count;
		sample.chain = made->chain_count ? job->batch.chains.items + chains_used : NULL;
		sample.branch_count = made->branch_count;
		sample.branches = made->branch_count ? job->batch.branches.items + branches_used : NULL;
		chains_used += made->chain_count;
		branches_used += made->branch_count;
		if (unlikely(made->kind == MADE_ERROR))
			deliver_error(worker, made, &sample);
		else
			worker_deliver(worker, made->kind == MADE_BRANCH ? jobs->branches : jobs->instructions, &sample,
				       made->moment);
	}
}

static void retire_job(struct job *base)
{
	struct aux_job *job = container_of(base, struct aux_job, job);
	job->batch.samples.count = job->batch.chains.count = job->batch.branches.count = 0;
	job->next_spare = job->owner->spare;
	job->owner->spare = job;
}

void aux_jobs_submit(void *context, struct made_batch *batch)
{
	struct aux_jobs *jobs = context;
	struct aux_job *job = jobs->spare ? jobs->spare : xnew(struct aux_job);
	struct made_batch empty = job->batch;
	jobs->spare = job->next_spare;
	*job = (struct aux_job){ { run_job, retire_job }, jobs, *batch };
	*batch = empty;
	pipeline_submit(jobs->pipeline, &job->job);
}

void aux_jobs_deinit(struct aux_jobs *jobs)
{
	while (jobs->spare) {
		struct aux_job *job = jobs->spare;
		jobs->spare = job->next_spare;
		made_batch_deinit(&job->batch);
		free(job);
	}
}
