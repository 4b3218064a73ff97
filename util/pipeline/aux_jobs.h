/* Hands the samples that were made of a trace to the workers, a batch to a job. */
#pragma once

#include "util/hwtrace/decoder.h"
#include "util/hwtrace/synthesis.h"
#include "util/pipeline/pipeline.h"

struct aux_jobs {
	struct pipeline *pipeline;
	const struct arch *arch;
	const struct event *branches, *instructions; /* or NULL, if none are made */
	struct aux_job *spare;
};

/* The `deliver` of a struct synthesis whose context is a struct aux_jobs. */
void aux_jobs_submit(void *context, struct made_batch *batch);
/*
 * For BTS where no sample depends on another: each job decodes its own slice, so that nothing passes between cores.
 * `model` gives the options, and gets the counts of problems.
 */
void aux_jobs_submit_bts(struct aux_jobs *jobs, const struct trace_setting *setting, struct trace_fragment fragment,
			 struct synthesis *model);
/* Once all are retired. */
void aux_jobs_deinit(struct aux_jobs *jobs);
