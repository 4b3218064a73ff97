/* Hands the samples that were made of a trace to the workers, a batch to a job. */
#pragma once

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
/* Once all are retired. */
void aux_jobs_deinit(struct aux_jobs *jobs);
