#include "util/hwtrace/bts.h"

struct PACKED bts_record {
	uint64_t from, to, flags;
};

static const uint8_t syscall_code[] = { 0x0f, 0x05 };

struct bts_decoder {
	struct decoder decoder;
	struct code_reader code;
	struct traced_thread *thread;
	struct instruction_cache instructions;
	bool classify;
	const struct bts_record *next, *end;
	const struct mapping *reported; /* the last one whose code was missing */
};

bool bts_is_sample_form(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS &&
	       !attr->freq && attr->sample_period == 1 && attr->sample_type & PERF_SAMPLE_ADDR;
}

static inline void bts_step(struct step *step, const struct trace_context *context, uint64_t from, uint64_t to)
{
	*step = (struct step){
		.from = from,
		.to = to,
		.context = context,
		.isa = ISA_X86,
		.flags = BRANCH_TAKEN | (from ? 0 : BRANCH_TRACE_BEGIN) | (to ? 0 : BRANCH_TRACE_END),
	};
}

/* Adds what only the code tells. `code` starts at the source. */
static void bts_classify(struct step *step, struct instruction_cache *cache, struct span code)
{
	struct instruction_facts facts = instruction_cache_get(cache, ISA_X86, code);
	bool from_kernel = address_is_kernel(cache->arch, step->from),
	     to_kernel = address_is_kernel(cache->arch, step->to);
	bool enters_kernel = !from_kernel && (to_kernel || !step->to);
	step->size = facts.size;
	if (facts.flags & BRANCH_EXCEPTION || (facts.flags && !enters_kernel)) {
		step->flags |= facts.flags;
		step->effect = facts.effect;
	} else if (facts.size || enters_kernel) {
		/* The source of an interrupt is the instruction that was about to run. */
		step->flags |= BRANCH_CALL | BRANCH_ASYNC | BRANCH_INTERRUPT;
	} else if (from_kernel && step->to && !to_kernel) {
		struct span before = context_code(step->context, step->to - sizeof(syscall_code));
		bool after_call =
			before.size >= sizeof(syscall_code) && !memcmp(before.data, syscall_code, sizeof(syscall_code));
		step->flags |= BRANCH_RETURN | (after_call ? BRANCH_SYSCALL : BRANCH_INTERRUPT);
	}
}

/* Reports missing code once for each stretch that a mapping is run. */
static void classify_last(struct bts_decoder *bts, step_vector *steps)
{
	struct step *step = vector_last(steps);
	struct span code = traced_thread_code(bts->thread, step->from);
	bts_classify(step, &bts->instructions, code);
	const struct mapping *missing = code.size ? NULL : context_mapping(step->context, step->from);
	if (missing && missing != bts->reported) {
		bts->reported = missing;
		vector_push(steps, step_for_problem(step->context, PROBLEM_NO_CODE, step->from));
	}
}

static void decode_record(struct bts_decoder *bts, uint64_t from, uint64_t to, step_vector *steps)
{
	struct traced_thread *thread = bts->thread;
	if (unlikely(thread->after_exec)) {
		bool from_user = from && !address_is_kernel(bts->code.arch, from);
		if (from_user || to)
			code_reader_arrive(&bts->code, thread, from_user ? from : to);
		if (from_user && (!to || address_is_kernel(bts->code.arch, to)))
			traced_thread_leave(thread, from);
	}
	vector_reserve(steps, steps->count + 1);
	bts_step(&steps->items[steps->count++], thread->context, from, to);
	if (bts->classify && from)
		classify_last(bts, steps);
}

static bool bts_run(struct decoder *decoder, step_vector *steps, size_t wanted)
{
	struct bts_decoder *bts = container_of(decoder, struct bts_decoder, decoder);
	const struct bts_record *stop = bts->next + MIN(wanted, (size_t)(bts->end - bts->next));
	vector_reserve(steps, steps->count + (stop - bts->next));
	for (; bts->next < stop; bts->next++)
		if (bts->next->from || bts->next->to) /* the kernel pads with zeroes */
			decode_record(bts, bts->next->from, bts->next->to, steps);
	if (bts->next < bts->end)
		return true;
	if (bts->code.fragment->truncated)
		vector_push(steps, step_for_problem(bts->thread->context, PROBLEM_RING_FULL, 0));
	return false;
}

static void bts_free(struct decoder *decoder)
{
	struct bts_decoder *bts = container_of(decoder, struct bts_decoder, decoder);
	instruction_cache_deinit(&bts->instructions);
	code_reader_deinit(&bts->code);
	free(bts);
}

struct decoder *bts_decoder_new(const struct trace_setting *setting, const struct trace_fragment *fragment)
{
	struct bts_decoder *bts = xnew(struct bts_decoder);
	*bts = (struct bts_decoder){
		.decoder = { bts_run, bts_free },
		.code = { setting->machine, setting->arch, fragment },
		.instructions = { setting->arch },
		.classify = setting->classify,
		.next = (const void *)fragment->data.data,
	};
	bts->end = bts->next + fragment->data.size / sizeof(struct bts_record);
	bts->thread = code_reader_thread(&bts->code, fragment->tid, fragment->cpu);
	return &bts->decoder;
}

struct trace_fragment bts_take_slice(const struct trace_setting *setting, struct trace_fragment *rest, size_t records)
{
	CLEANUP(code_reader_deinit) struct code_reader code = { setting->machine, setting->arch, rest };
	struct trace_fragment slice = *rest;
	/* Which side of an execve a branch is on shows only in those before it. */
	if (!code_reader_thread(&code, rest->tid, rest->cpu)->after_exec)
		slice.data.size = MIN(rest->data.size, records * sizeof(struct bts_record));
	rest->data = (struct span){ rest->data.data + slice.data.size, rest->data.size - slice.data.size };
	slice.truncated &= !rest->data.size;
	return slice;
}

struct step bts_samples_step(struct bts_samples *samples, const struct sample *sample, uint64_t moment)
{
	struct trace_context *context = &samples->context;
	uint64_t generation = machine_generation(samples->machine);
	if (context->thread.tid != sample->tid || moment < context->thread.from || moment >= context->thread.until ||
	    generation != samples->generation)
		context->thread = machine_thread(samples->machine, sample->pid, sample->tid, moment);
	samples->generation = generation;
	context->moment = moment;
	context->fragment_time = sample->time;
	context->cpu = sample->cpu;

	struct step step;
	bts_step(&step, context, sample->ip, sample->addr);
	if (step.from)
		bts_classify(&step, &samples->instructions, context_code(context, step.from));
	return step;
}

void bts_samples_deinit(struct bts_samples *samples)
{
	instruction_cache_deinit(&samples->instructions);
}
