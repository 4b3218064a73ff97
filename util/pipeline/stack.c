/* From a sample's call chain, registers and copy of the stack to its frames. */
#include "util/pipeline/stack.h"

#include "util/unwind/leaf.h"

enum {
	KERNEL_DEFAULT_DEPTH = 127
};

struct stack_builder {
	VECTOR(struct frame) frames;
	size_t most_frames;
	size_t user_start; /* the index of the first frame in user space, or SIZE_MAX */
	const struct arch *arch;
	struct unwinder *unwinder; /* made on first use */
	/* By the ids of a leaf's site and the next one: how far the skipped caller is from that one, or 0. */
	struct intmap skipped_callers;
};

struct stack_builder *stack_builder_new(struct session *session)
{
	struct stack_builder *builder = xnew(struct stack_builder);
	builder->most_frames = session->options.max_stack > 0 ? (size_t)session->options.max_stack : SIZE_MAX;
	builder->arch = session_arch(session);
	return builder;
}

void stack_builder_free(struct stack_builder *builder)
{
	vector_deinit(&builder->frames);
	unwinder_free(builder->unwinder);
	intmap_deinit(&builder->skipped_callers);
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

static void add_recorded_chain(struct stack_builder *builder, struct worker *worker, const unaligned_u64 *chain,
			       size_t length)
{
	uint8_t cpumode = PERF_RECORD_MISC_USER;
	bool is_return = false;
	vector_reserve(&builder->frames, length + 1);
	struct frame *frames = builder->frames.items;
	size_t count = 0;
	for (size_t i = 0; i < length; i++) {
		uint64_t address = chain[i];
		bool is_marker = address >= (uint64_t)PERF_CONTEXT_MAX;
		if (!is_marker)
			frames[count++] = (struct frame){ address, worker_site(worker, address, cpumode, is_return) };
		else if (!(cpumode = cpumode_after(address)))
			break;
		else if (cpumode == PERF_RECORD_MISC_USER)
			builder->user_start = MIN(builder->user_start, count);
		is_return = !is_marker;
	}
	builder->frames.count = count;
}

/* False if the sample has nothing to unwind from. */
static bool add_unwound_stack(struct stack_builder *builder, struct worker *worker, const struct sample *sample)
{
	if (!builder->unwinder)
		builder->unwinder = unwinder_new(worker->session->options.unwind_style);
	struct unwind_input input;
	uint32_t kernel_length = unwind_input_init(&input, sample, builder->arch, worker->thread);
	struct unwound_stack stack = unwind(builder->unwinder, &input);
	if (!stack.count)
		return false;

	add_recorded_chain(builder, worker, sample->chain, kernel_length);
	builder->user_start = builder->frames.count;
	vector_reserve(&builder->frames, builder->frames.count + stack.count);
	for (uint32_t i = 0; i < stack.count; i++) {
		/* As upstream shows them, unwound callers lie inside their call instruction. */
		uint64_t address = stack.frames[i].address - stack.frames[i].is_return;
		builder->frames.items[builder->frames.count++] =
			(struct frame){ address, worker_site(worker, address, PERF_RECORD_MISC_USER, false) };
	}
	return true;
}

/* The kernel's chain ends at the first frame in user space. Each branch is one of the calls that led there. */
static void add_branch_call_stack(struct stack_builder *builder, struct worker *worker, const struct sample *sample)
{
	add_recorded_chain(builder, worker, sample->chain, sample->chain_count);
	if (sample->cpumode == PERF_RECORD_MISC_USER) {
		builder->frames.count = 0;
		vector_push(&builder->frames, (struct frame){ sample->ip, worker_sample_site(worker, sample) });
	} else if (builder->user_start < builder->frames.count) {
		builder->frames.count = builder->user_start + 1;
	}
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		uint64_t call = sample->branches[i].from;
		if (call)
			vector_push(&builder->frames, (struct frame){ call, worker_site_anywhere(worker, call) });
	}
	builder->user_start = SIZE_MAX;
}

/* The return address that the frame pointers skipped, or 0. */
static uint64_t find_skipped_caller(struct stack_builder *builder, const struct sample *sample)
{
	const struct frame *leaf = &builder->frames.items[builder->user_start];
	const struct frame *next = builder->user_start + 1 < builder->frames.count ? leaf + 1 : NULL;
	uint64_t address;
	if (unlikely(sample->user_registers.abi) &&
	    leaf_link_register(leaf->site, builder->arch, &sample->user_registers, &address))
		return next && next->address == address ? 0 : address;
	if (!next || !leaf->site->binary || leaf->site->binary != next->site->binary)
		return 0;

	uint64_t key = (uint64_t)leaf->site->id << 32 | next->site->id;
	struct intmap_entry *known = intmap_find(&builder->skipped_callers, key);
	if (unlikely(!known)) {
		known = intmap_put(&builder->skipped_callers, key);
		uint64_t offset;
		if (leaf_find_caller(leaf->site, next->site, &offset))
			known->number = offset - next->site->offset;
	}
	return known->number ? next->address + known->number : 0;
}

static void restore_leaf_caller(struct stack_builder *builder, struct worker *worker, const struct sample *sample)
{
	uint64_t address = find_skipped_caller(builder, sample);
	if (likely(!address))
		return;
	struct frame *place = &builder->frames.items[builder->user_start + 1];
	memmove(place + 1, place, (builder->frames.count++ - builder->user_start - 1) * sizeof(*place));
	*place = (struct frame){ address, worker_site(worker, address, PERF_RECORD_MISC_USER, true) };
}

static void survey_stack(struct stack_builder *builder, struct worker *worker, const struct sample *sample,
			 struct witness witness)
{
	const struct frame *user = &builder->frames.items[builder->user_start];
	size_t count = builder->frames.count - builder->user_start;
	/* Late in execve and exit, the stack is gone and no way of recording would have had it. */
	bool has_left_program = user[0].site->binary && !space_find(worker->thread->user, user[0].address);
	if (has_left_program || (witness.origin == STACK_UNWOUND_FROM_COPY && !sample->user_stack.size))
		return;
	witness.site = user[0].site;
	witness.caller = count > 1 ? user[1].site : NULL;
	/* Past its root, a chain of frame pointers often has an entry or two of junk. */
	for (size_t i = 0; i < count && user[i].site->binary && user[i].site->binary->identity.kind != BINARY_NO_CODE;
	     i++) {
		witness.before_last = witness.last;
		witness.last = user[i].site;
	}
	size_t kernel_depth = worker->event->attr.sample_max_stack ?: KERNEL_DEFAULT_DEPTH;
	witness.is_deepest = witness.origin == STACK_FRAME_POINTERS ? builder->frames.count >= kernel_depth
								    : count >= UNWIND_MOST_FRAMES;
	witness.copy_size = sample->user_stack_room;
	witness.copy_is_whole = sample->user_stack.size < sample->user_stack_room;
	survey_add(&worker->health.stacks, &witness);
}

struct stack worker_stack(struct worker *worker, const struct sample *sample)
{
	struct stack_builder *builder = worker->stack_builder;
	worker->gave_stack = sample->chain_count || sample->user_stack_room;
	builder->frames.count = 0;
	builder->user_start = SIZE_MAX;
	enum stack_origin origin = STACK_UNWOUND_FROM_COPY;
	if (unlikely(attr_has_branch_call_stacks(&worker->event->attr))) {
		add_branch_call_stack(builder, worker, sample);
	} else if (!sample->user_stack_room || !builder->arch || !add_unwound_stack(builder, worker, sample)) {
		add_recorded_chain(builder, worker, sample->chain, sample->chain_count);
		origin = attr_has_unwound_chains(&worker->event->attr) ? STACK_UNWOUND_BY_RECORD : STACK_FRAME_POINTERS;
	}
	if (builder->user_start < builder->frames.count && !sample->from_trace) {
		if (origin == STACK_FRAME_POINTERS && worker->session->options.leaf_callers)
			restore_leaf_caller(builder, worker, sample);
		uint64_t rank = survey_rank(sample, worker->moment);
		if (unlikely(survey_wants(&worker->health.stacks, rank)))
			survey_stack(builder, worker, sample, (struct witness){ .rank = rank, .origin = origin });
	}
	return (struct stack){ builder->frames.items, MIN(builder->frames.count, builder->most_frames) };
}
