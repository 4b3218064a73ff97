#include "util/pipeline/aux_jobs.h"

#include <stdio.h>

#include "util/base/file.h"
#include "util/hwtrace/bts.h"

enum {
	ERROR_IN_INSTRUCTION_TRACE = 1,
	SLICE_RECORDS = 8192,
	STEPS_AT_ONCE = 256,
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

/* Leaves the batch empty. */
static void deliver_batch(const struct aux_jobs *jobs, struct made_batch *batch, struct worker *worker)
{
	/* Copied, as the sequencer keeps writing to memory next to them. */
	const struct arch *arch = jobs->arch;
	const struct event *branches = jobs->branches, *instructions = jobs->instructions;
	bool timed = worker->session->recording->timed;
	size_t chains_used = 0, branches_used = 0;
	struct sample sample = { .from_trace = true };
	vector_for_each(made, &batch->samples) {
		__builtin_prefetch((const char *)made + PREFETCH_BYTES);
		bool in_kernel = address_is_kernel(arch, made->ip ? made->ip : made->addr);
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
		sample.chain = made->chain_count ? batch->chains.items + chains_used : NULL;
		sample.branch_count = made->branch_count;
		sample.branches = made->branch_count ? batch->branches.items + branches_used : NULL;
		chains_used += made->chain_count;
		branches_used += made->branch_count;
		if (unlikely(made->kind == MADE_ERROR))
			deliver_error(worker, made, &sample);
		else
			worker_deliver(worker, made->kind == MADE_BRANCH ? branches : instructions, &sample,
				       made->moment);
	}
	batch->samples.count = batch->chains.count = batch->branches.count = 0;
}

static void run_job(struct job *base, struct worker *worker)
{
	struct aux_job *job = container_of(base, struct aux_job, job);
	deliver_batch(job->owner, &job->batch, worker);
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

struct slice_job {
	struct job job;
	const struct aux_jobs *owner;
	struct trace_setting setting;
	struct trace_fragment slice;
	struct synthesis synthesis, *model;
	struct worker *worker;
};

static void deliver_here(void *context, struct made_batch *batch)
{
	struct slice_job *job = context;
	deliver_batch(job->owner, batch, job->worker);
}

static void run_slice(struct job *base, struct worker *worker)
{
	struct slice_job *job = container_of(base, struct slice_job, job);
	job->worker = worker;
	struct decoder *decoder = bts_decoder_new(&job->setting, &job->slice);
	auto_vector step_vector steps = { 0 };
	for (bool more = true; more; steps.count = 0) {
		more = decoder->run(decoder, &steps, STEPS_AT_ONCE);
		synthesis_add(&job->synthesis, steps.items, steps.count);
		synthesis_flush(&job->synthesis);
	}
	decoder->free(decoder);
	synthesis_deinit(&job->synthesis);
}

static void retire_slice(struct job *base)
{
	struct slice_job *job = container_of(base, struct slice_job, job);
	for (size_t kind = 0; kind < PROBLEM_KINDS; kind++)
		job->model->problems[kind] += job->synthesis.problems[kind];
	mapped_pages_release(job->slice.data);
	free(job);
}

void aux_jobs_submit_bts(struct aux_jobs *jobs, const struct trace_setting *setting, struct trace_fragment fragment,
			 struct synthesis *model)
{
	while (fragment.data.size && !pipeline_stopped(jobs->pipeline)) {
		struct slice_job *job = xnew(struct slice_job);
		*job = (struct slice_job){
			.job = { run_slice, retire_slice },
			.owner = jobs,
			.setting = *setting,
			.slice = bts_take_slice(setting, &fragment, SLICE_RECORDS),
			.synthesis = { model->options, model->arch, .deliver = deliver_here, .context = job },
			.model = model,
		};
		pipeline_submit(jobs->pipeline, &job->job);
	}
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
