#include "util/pipeline/stack.h"

struct stack_builder {
	VECTOR(struct frame) frames;
	size_t most_frames;
};

struct stack_builder *stack_builder_new(struct session *session)
{
	struct stack_builder *builder = xnew(struct stack_builder);
	builder->most_frames = session->options.max_stack > 0 ? (size_t)session->options.max_stack : SIZE_MAX;
	return builder;
}

void stack_builder_free(struct stack_builder *builder)
{
	vector_deinit(&builder->frames);
	free(builder);
}

static uint8_t cpumode_after(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

static void add_recorded_chain(struct stack_builder *builder, struct worker *worker, const struct sample *sample)
{
	uint8_t cpumode = PERF_RECORD_MISC_USER;
	bool is_return = false;
	vector_reserve(&builder->frames, sample->chain_count);
	for (size_t i = 0; i < sample->chain_count && builder->frames.count < builder->most_frames; i++) {
		uint64_t address = sample->chain[i];
		bool is_marker = address >= (uint64_t)PERF_CONTEXT_MAX;
		if (!is_marker)
			builder->frames.items[builder->frames.count++] =
				(struct frame){ address, worker_site(worker, address, cpumode, is_return) };
		else if (!(cpumode = cpumode_after(address)))
			return;
		is_return = !is_marker;
	}
}

struct stack worker_stack(struct worker *worker, const struct sample *sample)
{
	struct stack_builder *builder = worker->stack_builder;
	builder->frames.count = 0;
	add_recorded_chain(builder, worker, sample);
	return (struct stack){ builder->frames.items, builder->frames.count };
}
