#include "util/hwtrace/synthesis.h"

#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/hwtrace/code.h"

enum {
	BATCH_SAMPLES = 4096,
	BATCH_WORDS = 1 << 15, /* of call chains and branch stacks */
};

/* What a CPU's own performance counter and branch recorder would hold. */
struct counter {
	uint64_t instructions; /* since the last sample */
	uint64_t due;	       /* the time or tick of the next one */
	int32_t tid;
	uint64_t last_target;	   /* or 0 */
	struct made_batch closing; /* the sample that carries its very last branches */
	uint64_t branch_total;
	struct branch_entry last_branches[]; /* a ring */
};

/* The state that a step works on. */
struct runner {
	struct synthesis *synthesis;
	struct made_batch *batch;
	const struct trace_context *context;
	struct counter *counter;  /* or NULL, without instruction samples */
	struct call_stack *stack; /* or NULL, if nothing needs it */
};

const char *trace_problem_text(enum trace_problem problem)
{
	static const char *const texts[] = {
		[PROBLEM_NO_CODE] = "the code at this address is not at hand",
		[PROBLEM_OVERFLOW] = "the trace unit overflowed",
		[PROBLEM_RING_FULL] = "the AUX buffer was full",
		[PROBLEM_BAD_PACKET] = "the trace is damaged",
		[PROBLEM_WRONG_CODE] = "the trace does not fit the code",
	};
	return texts[problem];
}

static uint64_t clock_time(const struct trace_clock *clock, uint64_t ticks)
{
	if (clock->wrap_mask)
		ticks = clock->wrap_base + ((ticks - clock->wrap_base) & clock->wrap_mask);
	return clock->zero + (uint64_t)((unsigned __int128)ticks * clock->multiplier >> clock->shift);
}

static uint64_t time_of(const struct synthesis *synthesis, const struct step *step)
{
	return synthesis->clock.multiplier && step->ticks ? clock_time(&synthesis->clock, step->ticks)
							  : step->context->fragment_time;
}

void synthesis_flush(struct synthesis *synthesis)
{
	if (synthesis->batch.samples.count)
		synthesis->deliver(synthesis->context, &synthesis->batch);
}

/* NULL if it is one of those to skip. */
static inline struct made_sample *make(const struct runner *runner, const struct step *step, enum made_kind kind,
				       uint64_t ip)
{
	struct synthesis *synthesis = runner->synthesis;
	struct made_batch *batch = runner->batch;
	if (unlikely(synthesis->options.skip) && kind != MADE_ERROR) {
		synthesis->options.skip--;
		return NULL;
	}
	if (unlikely(batch->samples.count >= BATCH_SAMPLES ||
		     batch->chains.count + batch->branches.count > BATCH_WORDS))
		synthesis_flush(synthesis);
	vector_reserve(&batch->samples, batch->samples.count + 1);
	struct made_sample *sample = &batch->samples.items[batch->samples.count++];
	__builtin_prefetch((const char *)sample + PREFETCH_BYTES, 1);
	*sample = (struct made_sample){
		.ip = ip,
		.time = time_of(synthesis, step),
		.moment = step->context->moment,
		.period = 1,
		.pid = step->context->thread.pid,
		.tid = step->context->thread.tid,
		.cpu = step->context->cpu,
		.kind = kind,
		.size = step->size,
		.isa = step->isa,
	};
	if (runner->stack && kind != MADE_ERROR) {
		size_t before = batch->chains.count;
		call_stack_chain(runner->stack, synthesis->arch, ip ? ip : step->to, synthesis->options.chain_depth,
				 &batch->chains);
		sample->chain_count = batch->chains.count - before;
		sample->call_depth = MIN(runner->stack->frames.count, UINT16_MAX);
	}
	return sample;
}

static void make_instruction(const struct runner *runner, const struct step *step, uint64_t ip, unsigned size)
{
	struct counter *counter = runner->counter;
	struct made_sample *sample = make(runner, step, MADE_INSTRUCTION, ip);
	uint64_t period = counter->instructions;
	counter->instructions = 0;
	if (!sample)
		return;
	sample->period = MIN(period, UINT32_MAX);
	sample->size = size;
	sample->flags = ip == step->from && step->flags & BRANCH_TAKEN ? step->flags : 0;
	unsigned room = runner->synthesis->options.last_branches;
	sample->branch_count = MIN(counter->branch_total, room);
	for (unsigned i = 1; i <= sample->branch_count; i++)
		vector_push(&runner->batch->branches, counter->last_branches[(counter->branch_total - i) % room]);
}

/* Whether the run is the first in a new stretch of time. */
static bool comes_due(const struct runner *runner, const struct step *step)
{
	const struct synthesis *synthesis = runner->synthesis;
	uint64_t now = synthesis->options.unit == ITRACE_TICKS ? step->ticks : time_of(synthesis, step);
	if (!step->ticks || now < runner->counter->due)
		return false;
	bool first = !runner->counter->due;
	runner->counter->due = now - now % synthesis->options.period + synthesis->options.period;
	return !first;
}

static void count_instructions(const struct runner *runner, const struct step *step)
{
	struct synthesis *synthesis = runner->synthesis;
	struct counter *counter = runner->counter;
	uint64_t since_target = step->from - counter->last_target;
	uint64_t lead = step->isa == ISA_X86 && since_target < STEP_MOST_BYTES ? since_target : step->lead;
	uint64_t period = synthesis->options.period, address = step->from - lead;
	if (synthesis->options.unit != ITRACE_INSTRUCTIONS)
		period = comes_due(runner, step) ? counter->instructions + 1 : UINT64_MAX;
	if (step->isa != ISA_X86 && step->instructions < period - counter->instructions) {
		counter->instructions += step->instructions;
		return;
	}
	struct span code = step->isa == ISA_FIXED ? (struct span){ 0 } : context_code(step->context, address);
	uint64_t length = lead + (step->isa != ISA_X86 || !(step->flags & BRANCH_ASYNC));
	for (uint64_t offset = 0, size; offset < length; offset += size) {
		struct span rest = offset < code.size ? (struct span){ code.data + offset, code.size - offset }
						      : (struct span){ 0 };
		struct instruction_facts facts = instruction_cache_get(&synthesis->instructions, step->isa, rest);
		/* A run cannot lead past a jump, unless records are missing. */
		if (!facts.size || (offset < lead && facts.flags && !(facts.flags & BRANCH_CONDITIONAL)))
			break;
		size = facts.size;
		if (++counter->instructions >= period) {
			make_instruction(runner, step, address + offset, size);
			period = synthesis->options.unit == ITRACE_INSTRUCTIONS ? period : UINT64_MAX;
		}
	}
}

static void record_branch(const struct runner *runner, const struct step *step)
{
	struct counter *counter = runner->counter;
	if (step->flags & BRANCH_TRACE_END) {
		/* The branches since the last sample would be lost with the gap, so one more sample carries them. */
		struct runner maker = *runner;
		if (!(step->flags & BRANCH_TAKEN) && !counter->closing.samples.count)
			maker.batch = &counter->closing;
		make_instruction(&maker, step, step->from, step->size);
		counter->branch_total = 0;
	} else if (step->flags & BRANCH_TAKEN) {
		counter->last_branches[counter->branch_total++ % runner->synthesis->options.last_branches] =
			(struct branch_entry){ .from = step->from, .to = step->to, .predicted = 1 };
	}
}

static bool is_wanted(const struct runner *runner, unsigned flags)
{
	const struct itrace_options *options = &runner->synthesis->options;
	if (unlikely(options->hides_pauses) && runner->stack &&
	    (flags & BRANCH_TRACE_END || (flags & BRANCH_TRACE_BEGIN && runner->stack->left_at)))
		return false;
	unsigned kinds = (options->calls ? BRANCH_CALL : 0) | (options->returns ? BRANCH_RETURN : 0);
	return options->branches && flags & BRANCH_TAKEN &&
	       (!kinds || flags & (kinds | BRANCH_TRACE_BEGIN | BRANCH_TRACE_END));
}

static void name_missing_code(struct synthesis *synthesis, const struct step *step)
{
	const struct mapping *mapping = context_mapping(step->context, step->to);
	struct binary *binary = mapping ? mapping->binary : NULL;
	if (!binary || binary_image(binary)) {
		synthesis->problems[PROBLEM_NO_CODE]++;
		return;
	}
	if (intmap_put(&synthesis->missing, (uintptr_t)binary)->number++)
		return;
	const struct build_id *id = &binary->identity.build_id;
	auto_free char *path = text_printable(binary->identity.path);
	char text[BUILD_ID_TEXT_SIZE];
	bool kernel = binary->identity.kind == BINARY_KERNEL;
	log_warning("the trace runs through %s (%s%s), whose code is missing or is of another build\n%s", path,
		    id->size ? "build id " : "no build id", id->size ? build_id_text(id, text) : "",
		    kernel ? "Give its vmlinux with -k." : "Add it with `perf buildid-cache -a`, or give --symfs.");
}

static void report_problem(const struct runner *runner, const struct step *step)
{
	struct synthesis *synthesis = runner->synthesis;
	if (step->problem == PROBLEM_NO_CODE) {
		name_missing_code(synthesis, step);
	} else {
		synthesis->problems[step->problem]++;
		if (runner->counter)
			runner->counter->last_target = 0;
		if (runner->stack)
			call_stack_forget(runner->stack);
	}
	if (synthesis->options.errors)
		make(runner, step, MADE_ERROR, step->to)->period = step->problem;
}

static void run_step(const struct runner *runner, const struct step *step)
{
	const struct itrace_options *options = &runner->synthesis->options;
	bool begins = step->flags & BRANCH_TRACE_BEGIN;
	if (runner->counter && !begins) {
		count_instructions(runner, step);
		if (options->last_branches)
			record_branch(runner, step);
	}
	if (runner->counter)
		runner->counter->last_target = step->to;
	/* A branch has the stack of its source, but the start of tracing has none. */
	if (runner->stack && begins)
		call_stack_apply(runner->stack, step);
	struct made_sample *sample =
		is_wanted(runner, step->flags) ? make(runner, step, MADE_BRANCH, step->from) : NULL;
	if (runner->stack && !begins)
		call_stack_apply(runner->stack, step);
	if (!sample)
		return;
	sample->addr = step->to;
	sample->flags = step->flags;
	if (runner->stack && (step->flags & (BRANCH_CALL | BRANCH_TRACE_END)) == BRANCH_CALL)
		sample->call_depth = MIN(runner->stack->frames.count, UINT16_MAX);
}

static void switch_context(struct runner *runner, const struct trace_context *context)
{
	struct synthesis *synthesis = runner->synthesis;
	const struct itrace_options *options = &synthesis->options;
	uint32_t tid = context->thread.tid;
	runner->context = context;
	if (options->instructions) {
		struct intmap_entry *entry =
			intmap_put(&synthesis->counters, context->cpu < 0 ? BIT(32) | tid : (uint64_t)context->cpu);
		if (!entry->pointer)
			entry->pointer = xcalloc(1, sizeof(struct counter) +
							    options->last_branches * sizeof(struct branch_entry));
		runner->counter = entry->pointer;
		/* Another thread's addresses would get this one's names. */
		if (runner->counter->tid != context->thread.tid)
			runner->counter->branch_total = runner->counter->last_target = 0;
		runner->counter->tid = context->thread.tid;
	}
	if (options->chain_depth || options->wants_call_depth) {
		/* Each CPU has an idle thread, and all have id 0. */
		struct intmap_entry *entry =
			intmap_put(&synthesis->stacks, tid ? tid : BIT(32) | (uint32_t)context->cpu);
		if (!entry->pointer)
			entry->pointer = xnew(struct call_stack);
		runner->stack = entry->pointer;
	}
}

void synthesis_add(struct synthesis *synthesis, const struct step *steps, size_t count)
{
	struct runner runner = { synthesis, &synthesis->batch };
	synthesis->instructions.arch = synthesis->arch;
	array_for_each(step, steps, count) {
		__builtin_prefetch((const char *)step + PREFETCH_BYTES);
		if (unlikely(step->context != runner.context))
			switch_context(&runner, step->context);
		if (unlikely(step->flags & STEP_PROBLEM))
			report_problem(&runner, step);
		else
			run_step(&runner, step);
	}
}

void synthesis_finish(struct synthesis *synthesis)
{
	synthesis_flush(synthesis);
	auto_vector VECTOR(struct sort_item) counters = { 0 };
	intmap_for_each(entry, &synthesis->counters)
		vector_push(&counters, (struct sort_item){ .key = entry->key, .pointer = entry->pointer });
	sort_by_key(counters.items, counters.count);
	vector_for_each(item, &counters) {
		struct counter *counter = (void *)item->pointer;
		if (counter->closing.samples.count)
			synthesis->deliver(synthesis->context, &counter->closing);
	}
}

void made_batch_deinit(struct made_batch *batch)
{
	vector_deinit(&batch->samples);
	vector_deinit(&batch->chains);
	vector_deinit(&batch->branches);
}

void synthesis_deinit(struct synthesis *synthesis)
{
	intmap_for_each(entry, &synthesis->counters) {
		made_batch_deinit(&((struct counter *)entry->pointer)->closing);
		free(entry->pointer);
	}
	intmap_for_each(entry, &synthesis->stacks) {
		call_stack_deinit(entry->pointer);
		free(entry->pointer);
	}
	intmap_deinit(&synthesis->counters);
	intmap_deinit(&synthesis->stacks);
	intmap_deinit(&synthesis->missing);
	instruction_cache_deinit(&synthesis->instructions);
	made_batch_deinit(&synthesis->batch);
}
