/* The state behind worker_stack(). Private to the pipeline. */
#pragma once

#include "util/pipeline/worker.h"

struct stack_builder *stack_builder_new(struct session *session);
/* Called for each worker in turn, in the sequencer's thread. */
void stack_builder_free(struct stack_builder *builder);
